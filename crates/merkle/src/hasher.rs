//! What a hash function tells the tree kernels.

use std::fmt::Debug;

use limbwise_runtime::{Headers, Plain};

use crate::THREADS;

/// A hash function for [`Merkle`](crate::Merkle) trees. Any crate may implement it.
///
/// A hasher is a value, so it can carry constants that are chosen at run time. [`Merkle`](crate::Merkle)
/// reads its methods once, and compiles the tree kernels around the C++ type that it names.
///
/// # The device type
///
/// The C++ type is the state of one hash in progress, and one thread owns each state. It is copied
/// as plain bytes. In this outline, `RATE` stands for [`Hasher::rate`].
///
/// ```cpp
/// struct Example {
///     using Element = ...;  // It has the bytes of `Hasher::Field`.
///     using Digest = ...;   // It has the bytes of `Hasher::Output`.
///
///     // A row of `length` elements is hashed by `start`, then `absorb` for each index below
///     // `blocks(length)`, and then `finish`. Elements past the end of the row are zero bytes.
///     static DEVICE Example start();
///     static DEVICE u32 blocks(u32 length);
///     DEVICE void absorb(const Element (&block)[RATE], u32 index, u32 length);
///     DEVICE Digest finish() const;
///
///     // Returns the parent of two nodes.
///     static DEVICE Digest compress(const Digest& left, const Digest& right);
///
///     // Only `Injection::Concatenate` needs this. The children replace block 0, and count as
///     // RATE elements of `length`.
///     DEVICE void absorb_children(const Digest& left, const Digest& right, u32 length);
/// };
/// ```
///
/// `blocks(length)` is at least `length / RATE`, rounded up. `Element` and `Digest` are aligned to
/// 4, 8 or 16 bytes. `DEVICE`, `u32` and `u64` come from `limbwise/cuda.cuh`, and no standard header
/// is available. A type whose sizes disagree with Rust's does not compile.
///
/// # Safety
///
/// The device type's functions must touch no memory but their arguments, their own variables and
/// their own constants, whatever bytes the arguments hold. They must not synchronise with other
/// threads.
///
/// # Examples
///
/// This checksum is no cryptographic hash, but it shows every required part.
///
/// ```
/// use limbwise_merkle::runtime::{Headers, Source};
/// use limbwise_merkle::{DeviceType, Hasher, Merkle};
///
/// const HEADER: &str = "
///     template <unsigned Base>
///     struct Horner {
///         using Element = unsigned;
///         using Digest = unsigned;
///         unsigned sum;
///         static DEVICE Horner start() { return {0}; }
///         static DEVICE unsigned blocks(unsigned length) { return length; }
///         DEVICE void absorb(const Element (&x)[1], unsigned, unsigned) { sum = sum * Base + x[0]; }
///         DEVICE Digest finish() const { return sum; }
///         static DEVICE Digest compress(Digest left, Digest right) { return left * Base + right; }
///     };";
///
/// #[derive(Clone, Debug)]
/// struct Horner {
///     base: u32,
/// }
///
/// // SAFETY: the device code only computes on its arguments.
/// unsafe impl Hasher for Horner {
///     type Field = u32;
///     type Output = u32;
///
///     fn device_type(&self) -> DeviceType {
///         let headers = Headers::default().include([Source::new("horner.cuh", HEADER)]);
///         DeviceType { name: format!("Horner<{}>", self.base), header: "horner.cuh", headers }
///     }
///
///     fn rate(&self) -> usize {
///         1
///     }
///
///     fn state_bytes(&self) -> usize {
///         4
///     }
/// }
///
/// # let gpu = limbwise_runtime::testing::device();
/// let merkle = Merkle::with_hasher(&gpu, Horner { base: 10 })?;
/// let column = gpu.upload(&[4, 2])?;
/// assert_eq!(merkle.commit_mixed(&[column.view()])?.root()?, 42);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[expect(unsafe_code, reason = "an implementation supplies device code")]
pub unsafe trait Hasher: Clone + Debug + Send + Sync + 'static {
    /// An element of a column.
    type Field: Plain + Debug + Eq;
    /// A digest, which is a node of a tree.
    type Output: Plain + Debug + Eq;

    /// Returns the C++ type that computes the hash, with its constants.
    fn device_type(&self) -> DeviceType;

    /// Returns the number of elements in the block that `absorb` takes, from 1 to 256.
    fn rate(&self) -> usize;

    /// Returns the size of the C++ type, or an upper bound of it, up to 4,096 bytes.
    fn state_bytes(&self) -> usize;

    /// Returns the length of the longest row that the hasher takes. No tree takes more than 2^28.
    fn max_columns(&self) -> usize {
        usize::MAX
    }

    /// Returns how a mixed-degree tree hashes shorter columns into its inner nodes.
    fn injection(&self) -> Injection {
        Injection::Compress
    }

    /// Returns how a lifted tree stretches a short column: it repeats each aligned group of
    /// `2^log_lift_group` rows. The rows `a b c d` become `a a b b c c d d` with 0, and
    /// `a b a b c d c d` with 1.
    fn log_lift_group(&self) -> u32 {
        0
    }

    /// Returns how the layers of a tree are divided among launches. It does not change any digest.
    fn launch_shape(&self) -> LaunchShape {
        LaunchShape::default()
    }
}

/// A C++ type in device code, and all that a program needs in order to use it.
#[derive(Clone, Debug)]
pub struct DeviceType {
    /// The type, with its template arguments. The namespace `limbwise` is in scope.
    pub name: String,
    /// The file to include for the type. It is one of `headers`.
    pub header: &'static str,
    /// That file, the files that it includes, and their macros.
    pub headers: Headers,
}

/// How an inner node of a mixed-degree tree combines its children with a row of shorter columns.
/// A node with no such columns is always `compress(left, right)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Injection {
    /// The node is the hash of one message: both children, and then the row. stwo does this.
    Concatenate,
    /// The node is `compress(compress(left, right), hash(row))`. Plonky3 does this.
    Compress,
}

/// The block size of a hasher's kernels, and how many layers of a tree one launch computes.
///
/// A block hashes a subtree, and half of its active threads go idle at each layer. That wastes
/// throughput on a large layer, but saves launches on a layer that is too small to fill the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchShape {
    /// The threads in a block: a power of two up to 256.
    pub threads: usize,
    /// A layer of up to `2^max_log_small_layer` nodes is small. From a small layer, a launch goes
    /// all the way to the root of each block's subtree.
    pub max_log_small_layer: u32,
    /// The layers that a launch computes from a larger layer: 1 to `log2(threads) + 1`.
    pub layers_per_launch: u32,
}

impl Default for LaunchShape {
    /// Suits a hash of about Blake2s' cost. A block of 256 threads has whole warps for four layers.
    fn default() -> Self {
        Self { threads: THREADS, max_log_small_layer: 16, layers_per_launch: 4 }
    }
}
