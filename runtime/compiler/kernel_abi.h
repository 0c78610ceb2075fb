#pragma once

#include "runtime/compiler/protocol/kernel_abi.h"
