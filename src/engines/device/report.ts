import { toFailure } from '../../common/errors.js';
import type { FoundModel } from '../../models/find.js';
import type { AdapterInfo } from '../engine.js';
import type { DeviceReport, LocalRequest } from '../worker/protocol.js';
import { type Machine, planFor } from './plan.js';

export function adapterOf({ adapter }: Machine): AdapterInfo | null {
  return adapter && { name: adapter.name, software: adapter.software, shaderF16: adapter.shaderF16 };
}

export async function deviceReport(
  machine: Machine,
  request: LocalRequest,
  find: () => Promise<FoundModel>,
): Promise<DeviceReport> {
  const report: DeviceReport = { canRun: false, adapter: adapterOf(machine), notices: [] };
  try {
    const found = await find();
    const { name, standIn, parameters, downloadBytes, stored } = found;
    report.model = { name, standIn, parameters, downloadBytes, stored };
    const { batch: _, cacheBytes: __, ...plan } = planFor(found, machine, request);
    return { ...report, ...plan, canRun: true };
  } catch (error) {
    return { ...report, error: toFailure(error) };
  }
}
