//! Derive macros for Bunchwire.
