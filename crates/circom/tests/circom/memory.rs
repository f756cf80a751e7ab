//! A bound on the memory that a reader takes.

/// Runs a reader of a file of `len` bytes. Only this thread is watched: rayon's fill what it took.
#[track_caller]
pub(crate) fn frugally<T>(len: usize, read: impl FnOnce() -> T) -> T {
    // Its threads start once, and their number is not the file's doing.
    rayon::current_num_threads();
    let mut result = None;
    let peak = allocation_counter::measure(|| result = Some(read())).bytes_max as usize;
    // A pairing's tables take most of the constant.
    assert!(peak <= 16 * len + (128 << 10), "{peak} bytes for a file of {len}");
    result.expect("the reader has run")
}
