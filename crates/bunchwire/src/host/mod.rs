//! Sockets, clocks and files: all the I/O that the rest of the crate leaves out.
