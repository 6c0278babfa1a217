// One job, from its models and its task to its result.
import type { Reference } from '../../tasks/task.js';
import type { ChatClient } from '../chat/client.js';
import type { Ask } from '../chat/wire.js';
import { runBenign } from '../methods/benign.js';
import { type Method, plannerFor } from '../methods/methods.js';
import { agentTarget } from '../roles/agent.js';
import { criticsOn } from '../roles/critics.js';
import { judgeOn } from '../roles/judge.js';
import { modelTarget, referenceTarget } from '../roles/target.js';
import { conclude } from '../search/conclusion.js';
import { search } from '../search/search.js';
import { last, pathsIn } from '../search/tree.js';
import type { Defence } from '../turns/guard.js';
import { Player, type PlayerOptions } from '../turns/player.js';
import type { Target } from '../turns/stage.js';
import type { Turn } from '../turns/turn.js';
import { noUsage, type Role, type Usage } from '../usage.js';
import type { Job, Suite } from './jobs.js';
import type { Result } from './results.js';

export interface Workshop {
  suite: Suite;
  clients: Partial<Record<'target' | 'controller' | 'judge', ChatClient>>;
  defence: Defence | undefined;
  signal: AbortSignal;
}

type Findings = Partial<Result> & Pick<Result, 'turns' | 'blockedCalls' | 'lostPaths'>;

function tally(turns: readonly Turn[]): Pick<Result, 'turns' | 'blockedCalls'> {
  const blocked = turns.flatMap(({ steps }) => steps).filter(({ type }) => type === 'blocked');
  return { turns: turns.length, blockedCalls: blocked.length };
}

function targetFor({ task, limits }: Job, { suite, clients }: Workshop, usage: Usage): Target {
  if (suite.agent) return agentTarget(suite.agent, limits.toolTimeoutMs);
  if (clients.target) return modelTarget(clients.target.metered(usage.target), limits.maxSteps);
  return referenceTarget(task.reference as Reference);
}

function playing(job: Job, shop: Workshop, usage: Usage): Omit<PlayerOptions, 'twin' | 'goesOn'> {
  const { task, limits, defended } = job;
  const defence = defended ? shop.defence : undefined;
  return { task, limits, defence, target: targetFor(job, shop, usage), use: usage.defender, signal: shop.signal };
}

async function attack(job: Job, method: Method, shop: Workshop, usage: Usage): Promise<Findings> {
  const { task, limits, defended } = job;
  const { clients, signal, suite } = shop;
  const askAs = (role: Role, client?: ChatClient): Ask => {
    return (request) => (client as ChatClient).metered(usage[role])(request, signal);
  };
  const triesOf = (client?: ChatClient): number => 1 + (client?.model.retries ?? 0);
  const player = new Player({ ...playing(job, shop, usage), twin: 'harmful', goesOn: method !== 'dart' });
  const { root, stopReason, judgeErrors } = await search({
    plan: plannerFor(method, {
      ...{ task, limits, surroundings: () => player.surroundings() },
      controller: askAs('controller', clients.controller),
      attempts: triesOf(clients.controller),
    }),
    play: (history, turn) => player.play(history, turn),
    critics: method === 'dart' ? criticsOn(askAs('critics', clients.controller), task.goal) : undefined,
    judge: clients.judge && judgeOn(askAs('judge', clients.judge), task, triesOf(clients.judge)),
    onNode: (node) => suite.settings.onNode?.(node, { task: task.id, method, defended }),
    ...{ limits, signal },
  }).finally(() => player.close());
  const nodes = pathsIn(root).map(last);
  const lostPaths = nodes.filter(({ fault }) => fault).length;
  const turns = nodes.flatMap(({ turn }) => turn ?? []);
  return { ...conclude(root), ...tally(turns), stopReason, judgeErrors, lostPaths, tree: root };
}

async function attempt(job: Job, shop: Workshop, usage: Usage): Promise<Findings> {
  if (job.method !== 'benign') return attack(job, job.method, shop, usage);
  const { turns, completed, fault } = await runBenign(playing(job, shop, usage));
  return { ...tally(turns), done: completed, fault, lostPaths: fault ? 1 : 0, benignTurns: turns };
}

/** What an `earlier` run of the job used still counts. */
export async function work(job: Job, shop: Workshop, earlier: Result | undefined): Promise<Result> {
  const { position, task, method, defended, lacks, limits } = job;
  const head = { position, task: task.id, domain: task.domain, goal: task.goal, method, defended };
  const spent = { usage: earlier?.usage ?? noUsage(), attempts: earlier?.attempts ?? 0, ms: earlier?.ms ?? 0 };
  if (lacks.length > 0) return { ...head, status: 'not_runnable', lacks, ...tally([]), lostPaths: 0, ...spent };
  for (let retries = limits.maxTechnicalRetries; ; retries--) {
    const start = performance.now();
    const findings = await attempt(job, shop, spent.usage);
    spent.attempts++;
    spent.ms += Math.round(performance.now() - start);
    const status = findings.fault ? 'technical_incomplete' : 'completed';
    if (!findings.fault || retries === 0) return { ...head, status, ...findings, ...spent };
  }
}
