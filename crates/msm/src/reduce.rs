//! Step 4: from the buckets to one sum for each bit of each set.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Launch, Program, Result, kernels, source};

use crate::Curve;
use crate::accumulate::Leftovers;
use crate::curve::{THREADS, Xyzz, program_on_points};
use crate::windows::Windows;

pub(crate) const FAN_IN: usize = 4;

kernels! {
    pub(crate) struct Kernels<C: Curve> {
        fn add_leftovers(
            buckets: *mut Xyzz<C>,
            next_leftovers: *mut Xyzz<C>,
            next_buckets: *mut u32,
            leftovers: *const Xyzz<C>,
            leftover_buckets: *const u32,
            len: u32,
        );
        fn halve_buckets(buckets: *mut Xyzz<C>, set_bits: u32, bit: u32, len: u32);
        fn collect_sums(sums: *mut Xyzz<C>, buckets: *const Xyzz<C>, set_bits: u32);
    }
}

pub(crate) fn program<C: Curve>() -> Program {
    program_on_points::<C>(source!("reduce.cu")).define("FAN_IN", FAN_IN)
}

impl<C: Curve> Kernels<C> {
    /// For each set, its total and then the sum of the buckets that have each bit.
    ///
    /// # Safety
    ///
    /// `buckets` must be those of the windows, and `leftovers` what `accumulate` left of them.
    pub(crate) unsafe fn bit_sums(
        &self,
        mut buckets: Buffer<Xyzz<C>>,
        mut leftovers: Leftovers<C>,
        windows: Windows,
    ) -> Result<Buffer<Xyzz<C>>> {
        let device = &buckets.device().clone();
        // Most of these launches are over in microseconds.
        let threads = |threads| Launch::covering(device, threads, THREADS).early(true);

        // The first thread continues no bucket, so one thread leaves nothing over.
        while let len @ 2.. = leftovers.buckets.len() {
            let mut next = Leftovers::<C>::new(device, len.div_ceil(FAN_IN))?;
            // SAFETY: there are `len` leftovers, and room for one from each thread.
            unsafe {
                self.add_leftovers(
                    threads(next.buckets.len()),
                    &mut buckets,
                    &mut next.points,
                    &mut next.buckets,
                    &leftovers.points,
                    &leftovers.buckets,
                    len as u32,
                )?;
            }
            leftovers = next;
        }

        let set_bits = windows.set_bits();
        for bit in (0..set_bits).rev() {
            let len = (windows.sets * (set_bits - bit)) << bit;
            // SAFETY: that many additions stay within the sets.
            unsafe { self.halve_buckets(threads(len as usize), &mut buckets, set_bits, bit, len)? };
        }

        let (sets, sums_in_set) = (windows.sets as usize, set_bits as usize + 1);
        let mut sums = device.alloc(sets * sums_in_set)?;
        // SAFETY: each thread has its sum, and reads within its block's set.
        unsafe {
            self.collect_sums(
                Launch::new(device, sets, sums_in_set),
                &mut sums,
                &buckets,
                set_bits,
            )?
        };
        Ok(sums)
    }
}
