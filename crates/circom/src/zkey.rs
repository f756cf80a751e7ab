//! What every `.zkey` starts with, whatever its protocol.

use std::io::{Read, Seek};

use crate::container::{Container, Section};
use crate::{CurveId, Error, Result};

impl CurveId {
    /// The curve of a `.zkey`, from its header alone.
    pub fn of_zkey(reader: impl Read + Seek) -> Result<Self> {
        Ok(header(&mut open(reader)?)?.0)
    }
}

/// Refuses another protocol's key.
pub(crate) fn open<R: Read + Seek>(reader: R) -> Result<Container<R>> {
    let mut file = Container::open(reader, b"zkey")?;
    match file.section(1, "the protocol")?.u32()? {
        2 => Ok(file),
        1 => Err(Error::WrongProtocol("groth16".to_owned())),
        10 => Err(Error::WrongProtocol("fflonk".to_owned())),
        other => Err(Error::WrongProtocol(format!("protocol {other}"))),
    }
}

/// The curve, the modulus of its base field, and the protocol's own part of the header.
pub(crate) fn header<R: Read + Seek>(
    file: &mut Container<R>,
) -> Result<(CurveId, Vec<u8>, Section<'_, R>)> {
    let mut header = file.section(2, "the header")?;
    let base_modulus = header.modulus()?;
    Ok((CurveId::from_scalar_modulus(&header.modulus()?)?, base_modulus, header))
}
