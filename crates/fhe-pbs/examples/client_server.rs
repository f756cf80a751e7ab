//! A client and a server that share nothing but files. Only the server needs a GPU.
//!
//! ```text
//! client_server encrypt client shared 1234
//! client_server shift shared 7
//! client_server decrypt client shared
//! ```

use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};
use clap::Parser;
use limbwise_fhe_pbs::{Export, Integers, ServerKey, Shift};
use limbwise_runtime::Device;
use tfhe::prelude::*;
use tfhe::safe_serialization::{safe_deserialize, safe_deserialize_conformant, safe_serialize};
use tfhe::shortint::parameters::PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as PARAMETERS;
use tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, FheUint64};

const MAX_BYTES: u64 = 1 << 30;

#[derive(Parser)]
enum Step {
    /// Client: generates keys in a new private folder, and encrypts a value
    Encrypt { private: PathBuf, shared: PathBuf, value: u64 },
    /// Server: shifts the encrypted value left
    Shift { shared: PathBuf, amount: u64 },
    /// Client: decrypts and prints the result
    Decrypt { private: PathBuf, shared: PathBuf },
}

fn main() -> Result<()> {
    let config = ConfigBuilder::with_custom_parameters(PARAMETERS).build();
    let read_integer = |path: PathBuf| -> Result<FheUint64> {
        safe_deserialize_conformant(open(&path)?, MAX_BYTES, &PARAMETERS.into()).map_err(Error::msg)
    };

    match Step::parse() {
        Step::Encrypt { private, shared, value } => {
            fs::create_dir(&private).context("the client's folder must be new")?;
            fs::create_dir_all(&shared)?;
            let secret = ClientKey::generate(config);
            let (key, input) =
                (CompressedServerKey::new(&secret), FheUint64::encrypt(value, &secret));
            write(&private.join("secret"), |file| Ok(safe_serialize(&secret, file, MAX_BYTES)?))?;
            write(&shared.join("key"), |file| Ok(safe_serialize(&key, file, MAX_BYTES)?))?;
            write(&shared.join("input"), |file| Ok(safe_serialize(&input, file, MAX_BYTES)?))
        }
        Step::Shift { shared, amount } => {
            let key: CompressedServerKey =
                safe_deserialize_conformant(open(&shared.join("key"))?, MAX_BYTES, &config.into())
                    .map_err(Error::msg)?;
            let key = ServerKey::from_tfhe(&Device::open(0)?, key)?;

            let input = Integers::from_tfhe(&key, &[read_integer(shared.join("input"))?])?;
            let shifted = key.shift(&input, Shift::Left, &[amount])?.run()?;
            let output: Vec<FheUint64> = shifted.to_tfhe(Export::Conformant)?;
            write(&shared.join("output"), |file| Ok(safe_serialize(&output[0], file, MAX_BYTES)?))
        }
        Step::Decrypt { private, shared } => {
            let secret: ClientKey =
                safe_deserialize(open(&private.join("secret"))?, MAX_BYTES).map_err(Error::msg)?;
            let value: u64 = read_integer(shared.join("output"))?.decrypt(&secret);
            println!("{value}");
            Ok(())
        }
    }
}

fn open(path: &Path) -> Result<BufReader<File>> {
    Ok(BufReader::new(File::open(path).with_context(|| path.display().to_string())?))
}

fn write(path: &Path, serialize: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut file = BufWriter::new(File::create(path).with_context(|| path.display().to_string())?);
    serialize(&mut file)?;
    Ok(file.flush()?)
}
