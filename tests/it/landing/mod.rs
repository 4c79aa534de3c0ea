//! Seeing, trying and landing work, and shipping treeberth itself.
