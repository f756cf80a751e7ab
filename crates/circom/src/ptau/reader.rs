//! Reads the parts of a `.ptau` that a circuit needs.

use std::fmt;
use std::io::{Read, Seek};
use std::marker::PhantomData;
use std::ops::Range;

use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ff::{FftField, Field};

use super::*;
use crate::container::{Container, FileField, Section, point, point_size};
use crate::{Curve, CurveId, Error, Result, check};

/// An open `.ptau`. Each method reads only the points that it returns, and checks that they are on
/// the curve. That they are the powers of one secret is for `snarkjs powersoftau verify` to check.
///
/// # Errors
///
/// Every method returns [`Error::Io`] if the reader fails, [`Error::OutOfMemory`] if its points do
/// not fit in host memory, [`Error::NotBelowModulus`] or [`Error::NotOnCurve`] for a damaged point,
/// and [`Error::Truncated`] if the file does not have as many points.
///
/// # Examples
///
/// ```no_run
/// use std::fs::File;
///
/// use limbwise_circom::ptau::{Reader, Series};
///
/// let mut ptau = Reader::<ark_bn254::Bn254, _>::open(File::open("powers.ptau")?)?;
/// ptau.check_prepared_for(10)?;
/// assert_eq!(ptau.lagrange_g1(Series::Tau, 10)?.len(), 1024);
/// # Ok::<(), limbwise_circom::Error>(())
/// ```
pub struct Reader<E, R> {
    file: Container<R>,
    log_size: u32,
    curve: PhantomData<E>,
}

/// One of the three lists of powers in G1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Series {
    /// The powers of τ.
    Tau,
    /// The powers of τ times α.
    Alpha,
    /// The powers of τ times β.
    Beta,
}

/// Reads the curve of a `.ptau` from its header.
///
/// # Errors
///
/// [`Error::UnsupportedCurve`] for another curve, [`Error::Io`] if the reader fails, and
/// [`Error::WrongFile`], [`Error::Truncated`] or [`Error::Invalid`] if this is not a whole `.ptau`.
pub fn curve_of(reader: impl Read + Seek) -> Result<CurveId> {
    Ok(header(&mut Container::open(reader, MAGIC)?)?.0)
}

fn header(file: &mut Container<impl Read + Seek>) -> Result<(CurveId, u32)> {
    let mut header = file.section(HEADER.0, HEADER.1)?;
    Ok((CurveId::from_base_modulus(&header.modulus()?)?, header.u32()?))
}

impl<E: Curve, R: Read + Seek> Reader<E, R> {
    /// Reads the header, and checks the sizes of the sections against it.
    ///
    /// # Errors
    ///
    /// Those of [`curve_of`], and [`Error::WrongCurve`] if the file is not for `E`.
    pub fn open(reader: R) -> Result<Self> {
        let mut file = Container::open(reader, MAGIC)?;
        let (curve, log_size) = header(&mut file)?;
        curve.expect::<E>()?;
        check::log_rows_up_to(log_size, E::ScalarField::TWO_ADICITY)?;
        let (rows, g1, g2) =
            (1 << log_size, point_size::<E::G1Config>(), point_size::<E::G2Config>());
        for ((id, name), count, size) in [
            (TAU_G1, 2 * rows - 1, g1),
            (TAU_G2, rows, g2),
            (ALPHA_G1, rows, g1),
            (BETA_G1, rows, g1),
            (BETA_G2, 1, g2),
        ] {
            file.array(id, name, count, size)?;
        }
        Ok(Self { file, log_size, curve: PhantomData })
    }

    /// Returns the file's power: it serves circuits of up to `2^log_size` rows.
    pub fn log_size(&self) -> u32 {
        self.log_size
    }

    /// Checks that the file can set up a circuit of `2^log_size` rows.
    ///
    /// # Errors
    ///
    /// [`Error::TooFewPowers`] or [`Error::NotPrepared`].
    pub fn check_prepared_for(&self, log_size: u32) -> Result<()> {
        if log_size > self.log_size {
            return Err(Error::TooFewPowers { needed: log_size, available: self.log_size });
        }
        self.file.has(LAGRANGE_TAU_G1.0).then_some(()).ok_or(Error::NotPrepared)
    }

    /// Reads a range of the powers in G1.
    pub fn powers_g1(&mut self, series: Series, range: Range<usize>) -> Result<Vec<E::G1Affine>> {
        self.points([TAU_G1, ALPHA_G1, BETA_G1][series as usize], range)
    }

    /// Reads a range of the powers of τ in G2.
    pub fn powers_g2(&mut self, range: Range<usize>) -> Result<Vec<E::G2Affine>> {
        self.points(TAU_G2, range)
    }

    /// Reads β in G2.
    pub fn beta_g2(&mut self) -> Result<E::G2Affine> {
        Ok(self.points(BETA_G2, 0..1)?[0])
    }

    /// Reads the Lagrange basis in G1 of the domain of `2^log_size` points.
    pub fn lagrange_g1(&mut self, series: Series, log_size: u32) -> Result<Vec<E::G1Affine>> {
        let section = [LAGRANGE_TAU_G1, LAGRANGE_ALPHA_G1, LAGRANGE_BETA_G1][series as usize];
        self.points(section, self.lagrange_range(log_size)?)
    }

    /// Reads the Lagrange basis in G2 of the domain of `2^log_size` points.
    pub fn lagrange_g2(&mut self, log_size: u32) -> Result<Vec<E::G2Affine>> {
        self.points(LAGRANGE_TAU_G2, self.lagrange_range(log_size)?)
    }

    /// Reads the bytes where one more power of τ in G1 would be, which are those of the next
    /// section. snarkjs takes them for a point when it hashes a circuit that fills the file.
    pub fn bytes_after_tau_g1(&mut self) -> Result<Vec<u8>> {
        self.file.after(TAU_G1.0, TAU_G1.1)?.bytes(point_size::<E::G1Config>())
    }

    /// Reads everything but the Lagrange bases.
    pub fn read_powers(&mut self) -> Result<Powers<E>> {
        let rows = 1 << self.log_size;
        Ok(Powers {
            ceremony: self.section(CEREMONY)?.rest()?,
            beta_g2: self.beta_g2()?,
            tau_g1: self.powers_g1(Series::Tau, 0..2 * rows - 1)?,
            tau_g2: self.powers_g2(0..rows)?,
            alpha_g1: self.powers_g1(Series::Alpha, 0..rows)?,
            beta_g1: self.powers_g1(Series::Beta, 0..rows)?,
        })
    }

    fn lagrange_range(&self, log_size: u32) -> Result<Range<usize>> {
        self.check_prepared_for(log_size.saturating_sub(1))?;
        Ok((1 << log_size) - 1..(2 << log_size) - 1)
    }

    fn section(&mut self, (id, name): SectionId) -> Result<Section<'_, R>> {
        self.file.section(id, name)
    }

    fn points<C>(&mut self, section: SectionId, range: Range<usize>) -> Result<Vec<Affine<C>>>
    where
        C: SWCurveConfig<BaseField: Field<BasePrimeField: FileField>>,
    {
        let (mut contents, size) = (self.section(section)?, point_size::<C>());
        contents.skip((range.start as u64).saturating_mul(size as u64))?;
        let points = contents.items_from(range.start, range.len(), size, point)?;
        check::on_curve(&points, |index| {
            format!("entry {} of {}", range.start + index, section.1)
        })?;
        Ok(points)
    }
}

impl<E, R> fmt::Debug for Reader<E, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("log_size", &self.log_size).finish_non_exhaustive()
    }
}
