#!/bin/sh
# Copies a Linux Chromium, makes lavapipe the copy's software adapter, and prints a path for SEAD_CHROMIUM.
#   scripts/lavapipe-chromium.sh /usr/lib/chromium/chromium PREFIX/lib/libvulkan_lvp.so .cache/lavapipe
set -eu
[ $# -eq 3 ] || { echo "usage: $0 CHROMIUM_BINARY LAVAPIPE_LIBRARY NEW_FOLDER" >&2; exit 2; }
lavapipe=$(realpath -e "$2")
mkdir -p "$(dirname "$3")"
mkdir "$3"
cp -RL "$(dirname "$1")/." "$3"
# Pages are still drawn by SwiftShader, which is found through the JSON file. WebGPU opens the library by its name.
mv "$3/libvk_swiftshader.so" "$3/libvk_drawing.so"
sed -i s/libvk_swiftshader/libvk_drawing/ "$3/vk_swiftshader_icd.json"
cc -shared -fPIC -Wl,-Bsymbolic -DLAVAPIPE="\"$lavapipe\"" "$(dirname "$0")/lavapipe.c" -o "$3/libvk_swiftshader.so" -ldl
realpath "$3/$(basename "$1")"
