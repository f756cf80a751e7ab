//! Powers-of-tau files (`.ptau`), the result of phase 1 of a trusted set-up.
//!
//! The protocol is from Bowe, Gabizon and Miers, "Scalable Multi-party Computation for zk-SNARK
//! Parameters in the Random Beacon Model" (2017, <https://eprint.iacr.org/2017/1050>).
//!
//! A file for circuits of up to n rows has these sections. Every point is a generator times the
//! scalar that is named. Only a file that is *prepared* for phase 2 has sections 12 to 15.
//!
//! | Section | Holds |
//! |--:|---|
//! | 1 | The base field, and log n |
//! | 2, 3 | The powers of τ: 2n − 1 in G1, and n in G2 |
//! | 4, 5 | The first n powers times α, and times β, in G1 |
//! | 6 | β in G2 |
//! | 7 | The record of the ceremony |
//! | 12 to 15 | Sections 2 to 5 in the Lagrange basis of each domain of 1, 2, 4, … n points. Section 12 goes on to 2n |

mod powers;
mod reader;

pub use powers::Powers;
pub use reader::{Reader, Series, curve_of};

const MAGIC: &[u8; 4] = b"ptau";

/// The id of a section, and its name in errors.
type SectionId = (u32, &'static str);

const HEADER: SectionId = (1, "the header");
const TAU_G1: SectionId = (2, "the powers of tau in G1");
const TAU_G2: SectionId = (3, "the powers of tau in G2");
const ALPHA_G1: SectionId = (4, "the powers times alpha");
const BETA_G1: SectionId = (5, "the powers times beta");
const BETA_G2: SectionId = (6, "beta in G2");
const CEREMONY: SectionId = (7, "the contributions");
const LAGRANGE_TAU_G1: SectionId = (12, "the Lagrange bases in G1");
const LAGRANGE_TAU_G2: SectionId = (13, "the Lagrange bases in G2");
const LAGRANGE_ALPHA_G1: SectionId = (14, "the Lagrange bases times alpha");
const LAGRANGE_BETA_G1: SectionId = (15, "the Lagrange bases times beta");
