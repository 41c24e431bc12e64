//! Oak, driven as its users drive it.
