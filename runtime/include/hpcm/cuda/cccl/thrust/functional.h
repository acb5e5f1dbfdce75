#pragma once

#include_next <thrust/functional.h>

#include <hpcm/device/thrust_removed.h>
