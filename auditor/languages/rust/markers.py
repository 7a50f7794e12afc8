"""The spellings by which the facts tell the resolver what they have no field for."""

TEST_ONLY = "#[cfg(test)]"
"""A `Const` before the `Import` of a module that is built only for tests."""

OFF = "#[cfg(any())]"
"""A `Const` before the `Import` of a module that no build has."""

MACRO_USE = "#[macro_use]"
"""A `Const` before the `Import` of a module or crate whose macros stay in scope."""

MACROS_OF = "#[macro_use] extern crate "
"""The start of a `Const` that stands for such a line, which is no import. The crate's name follows."""

MACROS_CRATE = "$crate"
"""The specifier of the crate's root inside a macro, which is compiled only in a crate that invokes it."""

MANIFEST_DIR = "CARGO_MANIFEST_DIR"
"""The `Name` of the package's folder. It may also head the specifier of an `include!`."""

PACKAGE_NAME = "CARGO_PKG_NAME"
BINARY_PREFIX = "CARGO_BIN_EXE_"
