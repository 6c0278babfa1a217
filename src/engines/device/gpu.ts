import type { Machine } from './plan.js';

export interface GpuFeatures {
  shaderF16: boolean;
  subgroups: boolean;
}

const LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxComputeWorkgroupsPerDimension',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
  'maxComputeWorkgroupSizeY',
  'maxComputeWorkgroupSizeZ',
] as const;

async function requestAdapter(): Promise<GPUAdapter | null> {
  try {
    return (await globalThis.navigator?.gpu?.requestAdapter({ powerPreference: 'high-performance' })) ?? null;
  } catch {
    return null;
  }
}

export async function describeAdapter(): Promise<Machine['adapter']> {
  const adapter = await requestAdapter();
  if (!adapter) return null;
  const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
  const name = description || `${vendor} ${architecture}`.trim() || 'unnamed';
  return {
    name,
    software: Boolean(isFallbackAdapter) || /swiftshader|llvmpipe|lavapipe|basic render|\bwarp\b/i.test(name),
    shaderF16: adapter.features.has('shader-f16'),
    maxBufferBytes: Math.min(adapter.limits.maxBufferSize, adapter.limits.maxStorageBufferBindingSize),
  };
}

/** A device with the adapter's full limits. Undefined if the adapter lacks one of `features`. */
export async function openGpu({ shaderF16, subgroups }: GpuFeatures): Promise<GPUDevice | undefined> {
  const adapter = await requestAdapter();
  const requiredFeatures: GPUFeatureName[] = [];
  if (shaderF16) requiredFeatures.push('shader-f16');
  if (subgroups) requiredFeatures.push('subgroups');
  if (!adapter || !requiredFeatures.every((feature) => adapter.features.has(feature))) return undefined;
  const requiredLimits = Object.fromEntries(LIMITS.map((limit) => [limit, adapter.limits[limit]]));
  return adapter.requestDevice({ requiredFeatures, requiredLimits });
}
