import { messageOf, SeadError } from '../../common/errors.js';

/** What MLC's attention kernels need beyond WebGPU's defaults. */
const KERNEL_LIMITS = { maxComputeWorkgroupStorageSize: 32 * 2 ** 10, maxStorageBuffersPerShaderStage: 10 };

/** Not by WebLLM's own function: where it cannot have buffers of 1 GiB, it asks for 128 MiB, too little for SAGE-4B. */
export async function requestGpu(half: boolean): Promise<GPUDevice> {
  try {
    const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
    if (!adapter) throw new Error('its adapter is gone.');
    const { maxBufferSize, maxStorageBufferBindingSize, maxComputeInvocationsPerWorkgroup } = adapter.limits;
    return await adapter.requestDevice({
      requiredFeatures: half ? ['shader-f16'] : [],
      requiredLimits: {
        ...KERNEL_LIMITS,
        maxBufferSize,
        maxStorageBufferBindingSize,
        maxComputeInvocationsPerWorkgroup,
      },
    });
  } catch (cause) {
    throw new SeadError('device_unsupported', `This GPU cannot run WebLLM: ${messageOf(cause)}`, { cause });
  }
}
