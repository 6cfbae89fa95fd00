sources += files(
  'backend.c',
  'driver/bind.c',
  'driver/cuda.c',
  'driver/hip.c',
  'driver/hiprtc.c',
  'driver/nvrtc.c',
  'driver/rtc.c',
  'driver/runtime.c',
  'lost.c',
  'opencl/devices.c',
  'opencl/loader.c',
  'opencl/memory.c',
  'opencl/program.c',
  'opencl/runtime.c',
  'select.c',
)
subdir('cpu')
