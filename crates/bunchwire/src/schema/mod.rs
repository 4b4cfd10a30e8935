//! Classes, properties and RPCs, described at run time.
