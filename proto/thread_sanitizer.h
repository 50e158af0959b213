// Included before all else in ThreadSanitizer builds of code that uses Protobuf.
//
// Protobuf's map fields grow two members when they see that sanitizer, and would no longer match
// the layout in Debian's libprotobuf. So its header, and only that, is read with the macro hidden.
#pragma once

#include <memory>  // The standard library must still see the sanitizer.

#pragma push_macro("__SANITIZE_THREAD__")
#undef __SANITIZE_THREAD__
#include <google/protobuf/map_field.h>
#pragma pop_macro("__SANITIZE_THREAD__")
