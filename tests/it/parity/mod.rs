//! All that the client's own creation does, and other version control.
