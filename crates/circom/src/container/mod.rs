//! iden3's binary container, which `.zkey`, `.wtns`, `.ptau` and `.r1cs` files share.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 4 | The magic, which names the kind of file, such as `zkey` |
//! | 4 | The version of the format |
//! | 4 | The number of sections |
//! | 4, 8, then any number | The id, the length and the contents of each section, in any order |
//!
//! All integers are little-endian. Keys and witnesses have their own `read` and `write_to` methods,
//! so this module is only needed to write another kind of file. [`write()`] writes the container,
//! and the other functions encode the contents of a section.
//!
//! # Examples
//!
//! ```
//! use ark_bn254::{Bn254, Fr};
//! use limbwise_circom::{Witness, container};
//!
//! let values = [1, 33, 3, 11].map(Fr::from);
//! let header = [container::modulus::<Fr>(), container::words([4])].concat();
//! let mut file = Vec::new();
//! container::write(&mut file, b"wtns", 2, &[(1, header), (2, container::canonical(values))])?;
//!
//! assert_eq!(Witness::<Bn254>::read_with_len(&file[..], 4)?.values(), values);
//! # Ok::<(), limbwise_circom::Error>(())
//! ```

mod field;
mod items;
mod read;
mod write;

pub use field::FileField;
pub(crate) use field::{point, point_size, word};
pub(crate) use items::parse_into;
pub use read::describe;
pub(crate) use read::{Container, Section, for_each_section, kind_of, missing};
pub(crate) use write::{Writer, counts};
pub use write::{canonical, modulus, montgomery, points, words, write};
