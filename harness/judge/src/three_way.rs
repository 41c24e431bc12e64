//! The three-way merge of single values.

/// The one value that keeps both sides' changes, if there is one.
pub fn trivial_merge<T: PartialEq>(base: T, [ours, theirs]: [T; 2]) -> Option<T> {
    if ours == theirs || base == theirs { Some(ours) } else { (base == ours).then_some(theirs) }
}
