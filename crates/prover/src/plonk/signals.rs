//! From a witness to the values on the wires.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_circom::plonk::ProvingKey;
use limbwise_field_cuda::{Field, Indices, Vectors};
use limbwise_runtime::{Buffer, Device, Launch, Program, Result, kernels, source};

use super::THREADS;
use crate::Curve;

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn add_signals(signals: *mut F, indices: *const [u32; 3], factors: *const [F; 2], len: u64);
    }
}

pub(crate) fn program<F: Field>() -> Program {
    Program::new(source!("signals.cu")).with(F::headers()).define("THREADS", THREADS)
}

/// A key's additions and wire maps, on the device.
#[derive(Debug)]
pub(super) struct Wiring<F> {
    kernels: Kernels<F>,
    vectors: Vectors<F>,
    signals: usize,
    rows: usize,
    /// The additions, in order of their depth.
    indices: Buffer<[u32; 3]>,
    factors: Buffer<[F; 2]>,
    /// How many there are of each depth.
    levels: Vec<usize>,
    wires: Vec<Indices>,
}

impl<F: Field> Wiring<F> {
    pub(super) fn new<E: Curve<ScalarField = F>>(
        device: &Device,
        key: &ProvingKey<E>,
    ) -> Result<Self> {
        let key = key.parts();
        let (first, rows) = (key.witness_len, 1 << key.verification_key.log_size);

        let mut depths = Vec::with_capacity(key.additions.len());
        for addition in &key.additions {
            let depth = |signal: u32| (signal as usize).checked_sub(first).map_or(0, |i| depths[i]);
            let [left, right]: [u32; 2] = addition.signals.map(depth);
            depths.push(left.max(right) + 1);
        }
        let mut order: Vec<usize> = (0..depths.len()).collect();
        order.sort_by_key(|&index| depths[index]);
        let in_order = |&index: &usize| {
            let addition = key.additions[index];
            ([(first + index) as u32, addition.signals[0], addition.signals[1]], addition.factors)
        };
        let (indices, factors): (Vec<_>, Vec<_>) = order.iter().map(in_order).unzip();

        let padded = |wires: &Vec<u32>| {
            let mut wires = wires.clone();
            wires.resize(rows, 0);
            Indices::upload(device, &wires)
        };
        Ok(Self {
            kernels: Kernels::load(device, &program::<F>())?,
            vectors: Vectors::new(device)?,
            signals: first + key.additions.len(),
            rows,
            indices: device.upload(&indices)?,
            factors: device.upload(&factors)?,
            levels: order.chunk_by(|&a, &b| depths[a] == depths[b]).map(<[_]>::len).collect(),
            wires: key.wires.iter().map(padded).collect::<Result<_>>()?,
        })
    }

    /// The values of a, b and c. The witness must have the key's length.
    pub(super) fn wire_values(&self, witness: &[F]) -> Result<Vec<Buffer<F>>> {
        let device = self.indices.device();
        let mut signals = device.alloc(self.signals)?;
        // snarkjs keeps constants in the selectors, and uses signal 0 for a wire that is not there.
        signals.slice_mut(..self.signals - self.indices.len())?.write(witness)?;
        signals.slice_mut(..1)?.zero()?;

        let mut start = 0;
        for &len in &self.levels {
            let level = start..start + len;
            let (indices, factors) =
                (self.indices.slice(level.clone())?, self.factors.slice(level)?);
            let launch = Launch::covering(device, len, THREADS);
            // SAFETY: both views have `len` entries, and a checked key names only its own signals.
            unsafe {
                self.kernels.add_signals(launch, &mut signals, indices, factors, len as u64)?
            };
            start += len;
        }

        let gather = |indices| {
            let mut values = device.alloc(self.rows)?;
            self.vectors.gather(&mut values, &signals, indices).map(|()| values)
        };
        self.wires.iter().map(gather).collect()
    }
}
