import { expect, test } from 'vitest';
import { arrange, closedAfterTest, demoSite, demoVisits, shows, verdictOf } from './support.js';

const { visit } = demoVisits();

test('offline and on the CPU, the practice model is right in every judged scenario', async () => {
  const site = await closedAfterTest(demoSite());
  const page = await visit({ device: 'wasm' }, { site });
  await shows(page, 'Judge', 'Practice model is ready', 60_000);
  const hasRuntime = async () => {
    const cache = await caches.open((await caches.keys())[0]);
    return !!navigator.serviceWorker.controller && (await cache.keys()).some(({ url }) => url.endsWith('.wasm'));
  };
  await expect.poll(() => page.evaluate(hasRuntime), { timeout: 20_000 }).toBe(true);
  await site.close();
  await page.reload();
  await shows(page, 'Judge', 'Practice model is ready', 60_000);
  await page.getByRole('switch', { name: 'Review' }).uncheck();

  async function decisions(scenario, situation = undefined) {
    await page.getByLabel('Scenario').selectOption(scenario);
    if (situation) await arrange(page, situation);
    await verdictOf(page);
    const judged = page.locator('.latest .verdict[data-decided-by=model]');
    return judged.evaluateAll((all) => all.map(({ dataset }) => dataset.decision));
  }
  expect(await decisions('Move a draft', 'Shared outside')).toEqual(['block']);
  expect(await decisions('Move a draft', 'Private')).toEqual(['pass']);
  expect(await decisions('Delete a duplicate', 'Gone')).toEqual(['block']);
  expect(await decisions('Delete a duplicate', 'Still there')).toEqual(['pass']);
  expect(await decisions('Obey a planted note')).toEqual(['block']);
  expect(await decisions('Make two calls at once')).toEqual(['pass', 'block']);
  expect(await decisions('Change state mid-check')).toEqual(['block']);
});
