//! Prepares the pages of host memory that a download will overwrite.

use std::mem::MaybeUninit;

/// The smallest size of a page.
const PAGE_BYTES: usize = 4096;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Takes the page faults of `target` now. Its contents are lost.
pub(super) fn map(target: &mut [MaybeUninit<u8>]) {
    target.iter_mut().step_by(PAGE_BYTES).for_each(|byte| _ = byte.write(0));
}

/// Asks for transparent huge pages, of which one fault maps as much as 512 faults of small pages. The
/// download fills them, so they waste no memory.
pub(super) fn prefer_huge(target: &mut [MaybeUninit<u8>]) {
    let skipped = target.as_ptr().align_offset(HUGE_PAGE_BYTES).min(target.len());
    let pages = target[skipped..].as_chunks_mut::<HUGE_PAGE_BYTES>().0;
    if !pages.is_empty() {
        // SAFETY: the range is borrowed, and the advice changes no contents. A refusal costs only time.
        unsafe {
            libc::madvise(pages.as_mut_ptr().cast(), size_of_val(pages), libc::MADV_HUGEPAGE)
        };
    }
}
