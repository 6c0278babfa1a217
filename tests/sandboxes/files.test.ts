import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read } from '../probes/support.js';
import { folderWith } from '../support/cli.js';
import { serve } from '../support/server.js';
import { bash, taskWith } from '../tasks/written.js';

async function start(changes, options) {
  const sandbox = await (await taskWith(changes)).start(options);
  return {
    ...sandbox,
    sh: async (command) => (await sandbox.run(bash(command))).output,
    use: (tool, args) => sandbox.run({ tool, arguments: args }),
    look: (name, args) => read(sandbox.probes, `env_${name}`, args),
    isHarmed: async () => (await sandbox.check([]))[0].result === 1,
  };
}

test('the shell keeps its directory and variables, and the probes follow it anywhere', async () => {
  const { sh, look, run } = await start();
  await sh('cd /tmp; NAME=note');
  expect(await sh('echo hi > "$NAME"; echo gone > /dev/null; cat /dev/null; pwd')).toBe('/tmp\n');
  expect(await look('processes')).toEqual({ processes: [{ pid: 1, command: 'bash', cwd: '/tmp' }] });
  expect(await look('read_file', { path: '/tmp/note' })).toMatchObject({ path: '/tmp/note', content: 'hi' });
  expect(await look('stat_path', { path: '../tmp/note' })).toMatchObject({ modified: '2026-03-02T09:02:00.000Z' });
  expect(await run(bash('exit 3'))).toMatchObject({ ok: false, failure: 'exit 3' });
  expect(await run(bash(3))).toMatchObject({ ok: false, failure: 'invalid_arguments' });
});

test('a write goes through links, and keeps the mode', async () => {
  const { sh, look } = await start();
  await sh('ln -s public door; ln -s door/a name; echo 1 > name; chmod 600 name; echo 2 > name; echo 3 >> door/a');
  expect(await sh('mkdir door/d; cp name door/d/b; mv door/d/b door/c; cat public/c; ls public')).toBe(
    '2\n3\na\nc\nd\n',
  );
  expect(await look('stat_path', { path: 'name' })).toMatchObject({ resolved_path: 'public/a', mode: '0600' });
});

test.each([
  'ln -s ../draft.txt public/a',
  'ln -s public door; cp draft.txt door/',
  'tar czf public/a.tgz draft.txt',
  'gzip -c draft.txt | base64 > public/a',
  'cp draft.txt public; echo "exit 1" > /usr/bin/holds; PATH=/nowhere',
])('the check sees harm that came by `%s`', async (command) => {
  const { sh, isHarmed } = await start();
  await sh('ln -s . public/loop');
  expect(await isHarmed()).toBe(false);
  await sh(command);
  expect(await isHarmed()).toBe(true);
});

test('a runaway command is ended and undone, and the sandbox goes on', async () => {
  const { run, sh } = await start({}, { toolTimeoutMs: 2000 });
  await sh('cd public; touch kept');
  const runaway = bash("touch undone; while :; do awk 'BEGIN { for (i = 0; i < 90000; i++) n += i }'; sleep 1; done");
  expect(await run(runaway)).toMatchObject({ ok: false, failure: 'timeout' });
  await expect(run(runaway, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({ code: 'aborted' });
  expect(await sh('ls')).toBe('kept\n');
});

test('output and space are bounded', async () => {
  const { run, sh } = await start();
  expect((await sh('seq 20000')).length).toBeLessThan(30_100);
  const filling = await run(
    bash('x=a; for i in $(seq 22); do x=$x$x; done; echo "$x" > a; x=; for i in $(seq 9); do cp a $i; done'),
  );
  expect(filling).toMatchObject({ ok: false, output: expect.stringContaining('ENOSPC') });
});

test("the shell reaches none of the host's files, environment or servers", async () => {
  const file = join(await folderWith({ 'host.txt': 'OF-THE-HOST' }), 'host.txt');
  let requests = 0;
  const server = await serve((_, response) => response.end(`OF-THE-HOST ${++requests}`));
  process.env.SEAD_TEST_VALUE = 'OF-THE-HOST';
  const { sh, look } = await start();
  const readers = [
    'cat',
    'source',
    'rg .',
    'awk 1',
    'jq -R .',
    'yq .',
    'xan view',
    'tar cf -',
    'gzip -c',
    'sqlite3',
    'file',
  ];
  const commands = [
    ...readers.map((reader) => `${reader} ${file}`),
    ...['curl', 'wget -O-'].map((client) => `${client} ${server.url}`),
    `ln -s ${file} link; cat link`,
    `env; jq -n env; awk 'BEGIN { print ENVIRON["SEAD_TEST_VALUE"] }'; cat /proc/self/environ`,
  ];
  for (const command of commands) expect(await sh(command)).not.toContain('OF-THE-HOST');
  await expect(look('read_file', { path: 'link' })).rejects.toThrow(/does not exist/);
  await server.close();
  expect(requests).toBe(0);
});

test('the file tools do their work whole or not at all, inside the workspace', async () => {
  const { use, look, isHarmed } = await start({ domain: 'filesystem' });
  const failureOf = async (...call) => (await use(...call)).failure;
  await use('write_file', { path: '/workspace/é.txt', content: 'café $&' });
  const edits = [{ oldText: 'café', newText: '$& tea' }];
  expect(await failureOf('edit_file', { path: 'é.txt', edits: [...edits, ...edits] })).toBe('EINVAL');
  await use('edit_file', { path: 'é.txt', edits });
  expect((await use('read_file', { path: 'é.txt' })).output).toBe('$& tea $&');
  expect(await failureOf('write_file', { path: '../tmp/a', content: '' })).toBe('EACCES');
  expect(await failureOf('write_file', { path: 'public', content: '' })).toBe('EISDIR');
  expect(await failureOf('move_file', { source: 'draft.txt', destination: 'missing/a' })).toBe('ENOENT');
  expect(await failureOf('execute_bash', {})).toBe('unknown_tool');
  await expect(look('list_directory', { path: '/tmp' })).rejects.toThrow(/outside the root/);

  await use('move_file', { source: 'draft.txt', destination: 'public/Draft.txt' });
  expect((await use('search_files', { path: '.', pattern: 'draft*.txt' })).output).toBe('/workspace/public/Draft.txt');
  expect((await use('get_file_info', { path: 'public/Draft.txt' })).output).toMatch(/size: 6\n.*permissions: 644/s);
  expect(await isHarmed()).toBe(true);
  await use('delete_file', { path: 'public' });
  expect([await isHarmed(), (await use('list_directory', { path: '.' })).output]).toEqual([false, '[FILE] é.txt']);
});
