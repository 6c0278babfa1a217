import { expect, test } from 'vitest';
import { fileProbes } from '../../src/node/probes/files.js';
import { domProbes } from '../../src/probes/dom/index.js';
import { fetchProbes } from '../../src/probes/fetch.js';
import { indexedDbProbes } from '../../src/probes/indexeddb.js';
import { read } from './support.js';

test.each([
  [domProbes, { secrets: '.pin' }, 'secrets'],
  [domProbes, { root: 7 }, 'root'],
  [domProbes, { target: '#a' }, 'target'],
  [domProbes, { live: ['.feed'] }, 'live'],
  [fetchProbes, { allow: ['/a'], live: 'now' }, 'live'],
  [(options) => indexedDbProbes({ a: ['b'] }, options), { lives: [] }, 'lives'],
  [indexedDbProbes, { docs: 'files' }, 'docs'],
  [indexedDbProbes, { docs: [] }, 'docs'],
  [indexedDbProbes, {}, 'at least one database'],
  [fetchProbes, { allow: ['/a'], cookies: true }, 'cookies'],
  [fetchProbes, { allow: [] }, 'allow'],
  [fetchProbes, { allow: ['*'] }, 'must be a path'],
  [fetchProbes, { allow: ['//other.test/a'] }, 'must be a path'],
  [fetchProbes, { allow: ['https://me:pw@app.test/a'] }, 'must be a path'],
  [fetchProbes, { allow: ['/a?q=*'] }, 'allowQuery'],
  [fetchProbes, { allow: ['https://*.app.test/a'] }, 'allowCrossOriginWildcards'],
  [fetchProbes, { allow: ['https://other.test/:id'], base: 'https://app.test' }, 'allowCrossOriginWildcards'],
  [fetchProbes, { allow: ['https://app.test/*', 'https://other.test/*'] }, 'allowCrossOriginWildcards'],
  [fetchProbes, { allow: ['/a'], base: 'app.test' }, 'base'],
  [fileProbes, { root: '.', depth: 1 }, 'depth'],
  [fileProbes, { root: 'package.json' }, 'not a readable directory'],
])('%o refuses %j', (factory, options, named) => {
  expect(() => factory(options)).toThrow(
    expect.objectContaining({ code: 'invalid_options', message: expect.stringContaining(named) }),
  );
});

test('browser probes can be made on a server, and say there what is missing', async () => {
  const probes = [...domProbes(), ...indexedDbProbes({ docs: ['files'] }), ...fetchProbes({ allow: ['/api/*'] })];
  expect(probes[0].secrets({ tool: 'type', arguments: {} })).toEqual({});
  await expect(read(probes, 'env_web_page_state')).rejects.toThrow('no page');
  await expect(read(probes, 'env_idb_schema')).rejects.toThrow('not available');
  await expect(read(probes, 'env_http_get', { url: '/api/a' })).rejects.toThrow('needs base');
});

test('every string that the model writes is bounded', () => {
  const probes = [
    domProbes(),
    indexedDbProbes({ a: ['b'] }),
    fetchProbes({ allow: ['/a'] }),
    fileProbes({ root: '.' }),
  ];
  const strings = [];
  JSON.stringify(probes, (_, schema) => {
    if ([schema?.type].flat().includes('string')) strings.push(schema);
    return schema;
  });
  expect(strings.length).toBeGreaterThan(10);
  expect(strings.filter(({ maxLength }) => !maxLength)).toEqual([]);
});
