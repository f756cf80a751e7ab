//! Runs blocking work on scoped threads. Compiling a kernel or waiting for a GPU would stall a worker
//! of rayon's pool.

use std::panic::resume_unwind;
use std::thread;

use parking_lot::Mutex;

/// Maps `items` on up to `threads` threads, the calling one among them. The items are started in
/// order, and their results are returned in order.
///
/// # Errors
///
/// An error of `work`, after which no further item is started.
pub fn map_on_threads<Item: Sync, Output: Send, E: Send>(
    items: &[Item],
    threads: usize,
    work: impl Fn(&Item) -> Result<Output, E> + Sync,
) -> Result<Vec<Output>, E> {
    let mut outputs = Vec::from_iter(items.iter().map(|_| None));
    let queue = Mutex::new(items.iter().zip(&mut outputs));
    let drain = || {
        while let Some((item, output)) = { queue.lock().next() } {
            *output = Some(work(item).inspect_err(|_| queue.lock().by_ref().for_each(drop))?);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let others = Vec::from_iter((1..threads.min(items.len())).map(|_| scope.spawn(drain)));
        let results = others.into_iter().map(|other| other.join());
        results.fold(drain(), |all, one| all.and(one.unwrap_or_else(|panic| resume_unwind(panic))))
    })?;
    Ok(outputs.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn items_run_side_by_side_and_keep_their_order() {
        let (items, all_started) = (Vec::from_iter(0..30), Barrier::new(3));
        let doubled = map_on_threads(&items, 3, |item| {
            all_started.wait();
            Ok::<_, ()>(2 * item)
        });
        assert_eq!(doubled, Ok(Vec::from_iter((0..60).step_by(2))));
    }

    #[test]
    fn an_error_is_returned_from_any_thread() {
        for threads in [1, 4] {
            let work = |&item: &u8| if item == 2 { Err(item) } else { Ok(()) };
            assert_eq!(map_on_threads(&[0, 1, 2, 3], threads, work), Err(2));
        }
    }
}
