//! Token transfers between stored values, each of which is a compressed list of one `u64`.

use std::time::Duration;

use tfhe::core_crypto::gpu::CudaStreams;
use tfhe::integer::ciphertext::CompressedCiphertextList as Stored;
use tfhe::integer::gpu::CudaServerKey;
use tfhe::integer::gpu::ciphertext::CudaUnsignedRadixCiphertext as OnGpu;
use tfhe::integer::gpu::ciphertext::compressed_ciphertext_list::CudaCompressedCiphertextListBuilder;
use tfhe::integer::gpu::ciphertext::re_randomization::CudaReRandomizationKey;
use tfhe::integer::gpu::list_compression::server_keys::{CudaCompressionKey, CudaDecompressionKey};
use tfhe::integer::{ClientKey, CompactPublicKey, RadixClientKey};
use tfhe::shortint::ciphertext::ReRandomizationContext;

use crate::set::Set;
use crate::threads::{Threads, at_once};
use crate::timing::{SAMPLE, fastest, time};
use crate::transfer::{Form, expected_balances};
use crate::{BLOCKS, values};

const THREADS: [usize; 5] = [2, 4, 8, 16, Threads::MOST];
/// The number of threads that choose the form, make the inputs and check the results.
const USUAL_THREADS: usize = 8;

/// Two balances and an amount, each with the number from which its seed is derived.
type Item = [(usize, Stored); 3];

struct Server<'a> {
    key: &'a CudaServerKey,
    compression: CudaCompressionKey,
    decompression: CudaDecompressionKey,
    public: CompactPublicKey,
}

/// Returns the time of each run of `count` transfers, and whether the last result is right.
pub fn time_transfers(
    set: Set,
    client: &ClientKey,
    key: &CudaServerKey,
    count: usize,
    runs: usize,
) -> (Vec<Duration>, bool) {
    let pool = Threads::new(3);
    let server = Server::new(set, client, key, pool.first_stream());
    let values = values(3 * count);
    let inputs = pool.flat_map(USUAL_THREADS, &values, |&value, streams| {
        let integer =
            OnGpu::from_radix_ciphertext(&client.encrypt_radix(value, BLOCKS), &streams[0]);
        [server.store(integer, &streams[0])]
    });
    let inputs = Vec::from_iter(inputs.into_iter().enumerate());
    let (items, _) = inputs.as_chunks();
    let time = |runs, form, threads, items: &[Item]| {
        time(runs, pool.first_stream(), || {
            pool.flat_map(threads, items, |item, streams| server.transfer(form, item, streams))
        })
    };

    // Trying every form with every number of threads would take longer than the runs.
    let sample = &items[..count.min(SAMPLE)];
    let tries = if count < SAMPLE { 2 } else { 1 };
    time(1, Form::Select, 1, &items[..1]);
    let form = fastest(Form::ALL, |form| time(tries, form, USUAL_THREADS, sample).0);
    let threads = match count {
        1 => 1,
        _ => fastest(THREADS, |threads| time(tries, form, threads, sample).0),
    };
    let (times, last) = time(runs, form, threads, items);
    let balances = pool.flat_map(USUAL_THREADS, &last, |stored, streams| {
        let radix = server.load(stored, &streams[0]).to_radix_ciphertext(&streams[0]);
        [client.decrypt_radix::<u64>(&radix)]
    });
    (times, balances == expected_balances(&values))
}

impl<'a> Server<'a> {
    fn new(set: Set, client: &ClientKey, key: &'a CudaServerKey, streams: &CudaStreams) -> Self {
        let private = client.new_compression_private_key(set.compression());
        let (compression, decompression) = RadixClientKey::from((client.clone(), BLOCKS))
            .new_cuda_compression_decompression_keys(&private, streams);
        streams.synchronize();
        Self { key, compression, decompression, public: CompactPublicKey::new(client) }
    }

    /// Prepares the three operands at once, each on its own stream.
    fn transfer(&self, form: Form, item: &Item, streams: &[CudaStreams]) -> [Stored; 2] {
        let operands = at_once(item.iter().zip(streams), |((number, stored), streams)| {
            let mut integer = self.load(stored, streams);
            self.re_randomize(&mut integer, *number, streams);
            integer
        });
        let operands = [&operands[0], &operands[1], &operands[2]];
        form.transfer(self.key, operands, streams, |balance, streams| self.store(balance, streams))
    }

    fn load(&self, stored: &Stored, streams: &CudaStreams) -> OnGpu {
        let list = stored.to_cuda_compressed_ciphertext_list(streams);
        list.get(0, &self.decompression, streams).ok().flatten().expect("an unsigned integer")
    }

    /// The seed is the hash of a number, so that no hashing of ciphertexts is timed.
    fn re_randomize(&self, integer: &mut OnGpu, number: usize, streams: &CudaStreams) {
        let mut context = ReRandomizationContext::new(*b"peerseed", *b"peerzero");
        context.add_bytes(&number.to_le_bytes());
        let key = CudaReRandomizationKey::DerivedCPKWithoutKeySwitch { cpk: &self.public };
        let seed = context.finalize().next_seed();
        integer.re_randomize(key, seed, streams).expect("a decompressed integer has nominal noise");
    }

    fn store(&self, integer: OnGpu, streams: &CudaStreams) -> Stored {
        let mut builder = CudaCompressedCiphertextListBuilder::new();
        let list = builder.push(integer, streams).build(&self.compression, streams);
        list.to_compressed_ciphertext_list(streams)
    }
}
