// Stands in for Chromium's SwiftShader library, and hands each call to Mesa's lavapipe, which has shader-f16.
// Chromium takes no other software adapter, so the device also gives SwiftShader's ids.
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

typedef void *(*Lookup)(void *instance, const char *name);
typedef void (*Describe)(void *device, void *out);

// How VkPhysicalDeviceProperties and VkPhysicalDeviceProperties2 begin.
typedef struct { uint32_t api, driver, vendor, device; } Properties;
typedef struct { int type; void *next; Properties properties; } Properties2;

static Describe real_describe, real_describe2;

static void give_ids(Properties *properties) {
  properties->vendor = 0x1AE0;
  properties->device = 0xC0DE;
}

static void describe(void *device, Properties *out) {
  real_describe(device, out);
  give_ids(out);
}

static void describe2(void *device, Properties2 *out) {
  real_describe2(device, out);
  give_ids(&out->properties);
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
  if (!strcmp(name, "vkGetInstanceProcAddr")) return vkGetInstanceProcAddr;
  void *found = ((Lookup)dlsym(dlopen(LAVAPIPE, RTLD_NOW), "vk_icdGetInstanceProcAddr"))(instance, name);
  if (found && !strcmp(name, "vkGetPhysicalDeviceProperties")) return real_describe = found, describe;
  if (found && strstr(name, "vkGetPhysicalDeviceProperties2")) return real_describe2 = found, describe2;
  return found;
}
