//! The commands of a trusted set-up on BN254, each timed as a whole process.

use std::cell::RefCell;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ark_bn254::{Bn254, Fr, G1Affine, G2Affine};
use ark_ec::AffineRepr;
use ark_ff::{Field, PrimeField};
use limbwise_circom::groth16::Matrix;
use limbwise_circom::ptau::{Reader, Series};
use limbwise_circom::{Curve, CurveId, R1cs, Witness};
use limbwise_fixtures::layout::{self, PROOF, PTAU, PUBLIC, R1CS, VERIFICATION_KEY, WITNESS, ZKEY};
use limbwise_host_ref::msm::msm;
use limbwise_host_ref::{ntt, polynomial};
use limbwise_setup::{Backend, powers};
use tempfile::TempDir;

use super::{Workload, random};
use crate::circuits::write_witness;

/// τ, α and β.
const SECRETS: [&[u8]; 3] = [&[0x7a; 32], &[0xa1; 32], &[0xbe; 32]];
const UNPREPARED: &str = "unprepared.ptau";
const FIRST_ZKEY: &str = "first.zkey";

/// The command to time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Step {
    Prepare,
    PlonkSetup,
    Groth16Setup,
    Contribute,
    Verify,
}

/// The circuit to set up.
#[derive(Clone, Copy, Debug)]
pub enum Circuit {
    /// `circuits/sha256.circom`, which `cargo xtask bundle --sha256` adds to a bundle.
    Sha256,
    /// Products of sums with uniform coefficients, whose PLONK gates fill the rows.
    Chain,
}

/// Times one `limbwise` command, whose inputs are in the page cache.
pub struct SetupCommand {
    step: Step,
    program: PathBuf,
    device: &'static str,
    folder: TempDir,
    /// The folder of the powers of tau, which `folder` links to.
    _powers: Rc<TempDir>,
    /// The steps that the last run printed, unless it failed.
    steps: Option<String>,
}

impl SetupCommand {
    /// Makes powers of tau for `2^log_size` rows, and runs the steps that come before `step`.
    /// `program` is the path of `limbwise`.
    pub fn new(
        backend: &Backend,
        program: PathBuf,
        step: Step,
        circuit: Circuit,
        log_size: u32,
    ) -> Result<Self> {
        let (folder, powers) = (TempDir::new()?, cached_powers(backend, log_size)?);
        let link = |name| symlink(powers.path().join(name), folder.path().join(name));
        if step == Step::Prepare {
            link(UNPREPARED)?;
        } else {
            link(PTAU)?;
            circuit.write(folder.path(), log_size)?;
        }
        let device = if matches!(backend, Backend::Cpu) { "cpu" } else { "auto" };
        let command = Self { step, program, device, folder, _powers: powers, steps: None };
        let earlier = match step {
            Step::Contribute => &[Step::Groth16Setup][..],
            Step::Verify => &[Step::Groth16Setup, Step::Contribute],
            _ => &[],
        };
        for &step in earlier {
            ensure!(command.run_step(step)?.is_some(), "{step:?} has failed");
        }
        Ok(command)
    }

    /// Returns what the command wrote to stderr, if it succeeds.
    fn limbwise(&self, arguments: &str) -> Result<Option<String>> {
        let mut command = Command::new(&self.program);
        let output = command.args(arguments.split(' ')).current_dir(&self.folder).output()?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success() {
            eprint!("`limbwise {arguments}` ended with {}\n{log}", output.status);
        }
        Ok(output.status.success().then_some(log))
    }

    fn run_step(&self, step: Step) -> Result<Option<String>> {
        let words = match step {
            Step::Prepare => format!("powersoftau prepare phase2 {UNPREPARED}"),
            Step::PlonkSetup => format!("plonk setup {R1CS} {PTAU}"),
            Step::Groth16Setup => format!("groth16 setup {R1CS} {PTAU}"),
            Step::Contribute => format!("zkey contribute {FIRST_ZKEY}"),
            Step::Verify => format!("zkey verify {R1CS} {PTAU}"),
        };
        self.limbwise(&format!("{words} {} --device {} --verbose", step.last_file(), self.device))
    }

    /// Checks the key by a proof on the CPU, which shares no kernel with the set-up.
    fn key_proves(&self) -> Result<bool> {
        let key = self.step.last_file();
        let allowance = if self.step == Step::Groth16Setup { " --allow-test-key" } else { "" };
        let succeeds = |arguments: String| self.limbwise(&arguments).map(|log| log.is_some());
        Ok(succeeds(format!("zkey export verificationkey {key} {VERIFICATION_KEY}"))?
            && succeeds(format!("prove {key} {WITNESS} {PROOF} {PUBLIC} --device cpu"))?
            && succeeds(format!("verify {VERIFICATION_KEY} {PUBLIC} {PROOF}{allowance}"))?)
    }

    /// Each of the largest Lagrange bases must commit to a random polynomial's value at τ.
    fn bases_interpolate(&self) -> Result<bool> {
        let mut ptau = Reader::<Bn254, _>::open(File::open(self.folder.path().join(PTAU))?)?;
        let ([tau, alpha, beta], log_size) =
            (SECRETS.map(Fr::from_le_bytes_mod_order), ptau.log_size());
        let mut values = random::<Fr>(40, 1 << log_size);
        let at_tau = polynomial::evaluate(&values, tau);
        ntt::forward(
            &mut values,
            Bn254::root_of_unity(log_size).context("no such domain")?,
            Fr::ONE,
        );
        let mut holds =
            msm(&ptau.lagrange_g2(log_size)?, &values) == G2Affine::generator() * at_tau;
        for (series, factor) in
            [(Series::Tau, Fr::ONE), (Series::Alpha, alpha), (Series::Beta, beta)]
        {
            let basis = ptau.lagrange_g1(series, log_size)?;
            holds &= msm(&basis, &values) == G1Affine::generator() * (factor * at_tau);
        }
        Ok(holds)
    }
}

impl Workload for SetupCommand {
    fn runs(&self) -> usize {
        3
    }

    fn run(&mut self) -> Result<()> {
        self.steps = self.run_step(self.step)?;
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        match self.step {
            _ if self.steps.is_none() => Ok(false),
            Step::Prepare => Ok(self.bases_interpolate().unwrap_or(false)),
            _ => self.key_proves(),
        }
    }

    fn steps(&self) -> Result<Option<String>> {
        Ok(self.steps.clone())
    }

    /// Zeroes a stretch near the end of the file, where every kind of file has points that are used.
    fn corrupt(&mut self) -> Result<()> {
        let path = self.folder.path().join(self.step.last_file());
        Ok(File::options()
            .write(true)
            .open(&path)?
            .write_all_at(&[0; 256], path.metadata()?.len() - 900)?)
    }
}

impl Step {
    /// The file that the step writes or checks.
    fn last_file(self) -> &'static str {
        match self {
            Self::Prepare => PTAU,
            Self::Groth16Setup => FIRST_ZKEY,
            Self::PlonkSetup | Self::Contribute | Self::Verify => ZKEY,
        }
    }
}

impl Circuit {
    fn write(self, folder: &Path, log_size: u32) -> Result<()> {
        if let Self::Sha256 = self {
            let bundled = layout::folder(layout::CIRCUITS_VAR, "circuits").join(layout::SHA256);
            let copy = |name| fs::copy(bundled.join(name), folder.join(name)).map(drop);
            return [R1CS, WITNESS].into_iter().try_for_each(copy).context("bundle with --sha256");
        }
        // Constraint i is `(f z_i + g z_(i+1)) z_(i+1) = z_(i+2)`, which takes two gates.
        let len = (1 << log_size) / 2 - 1;
        let (factors, mut values) = (random::<Fr>(41, 2 * len), vec![Fr::ONE, 3.into(), 5.into()]);
        let [mut a, mut b, mut c] = [(); 3].map(|()| Matrix::from_rows([[]; 0]));
        for (i, &[f, g]) in (1..).zip(factors.as_chunks().0) {
            a.push_row([(i, f), (i + 1, g)]);
            b.push_row([(i + 1, Fr::ONE)]);
            c.push_row([(i + 2, Fr::ONE)]);
            let (x, y) = (values[i as usize], values[i as usize + 1]);
            values.push((f * x + g * y) * y);
        }
        R1cs::<Bn254>::new(values.len(), 2, [a, b, c])?
            .write_to(File::create(folder.join(R1CS))?)?;
        Ok(write_witness(&folder.join(WITNESS), &Witness::<Bn254>::new(values))?)
    }
}

/// Preparing the powers takes longer than any other step, so the last ones are kept for the next row.
pub(crate) fn cached_powers(backend: &Backend, log_size: u32) -> Result<Rc<TempDir>> {
    thread_local! {
        static LAST: RefCell<Option<(u32, Rc<TempDir>)>> = const { RefCell::new(None) };
    }
    if let Some((_, folder)) = LAST.with_borrow(Clone::clone).filter(|last| last.0 == log_size) {
        return Ok(folder);
    }
    let folder = Rc::new(TempDir::new()?);
    let [unprepared, prepared] = [UNPREPARED, PTAU].map(|name| folder.path().join(name));
    let mut file = File::create(&unprepared)?;
    powers::write_for_tests(backend, CurveId::Bn254, log_size, SECRETS, &mut file)?;
    powers::prepare(backend, File::open(unprepared)?, File::create(prepared)?)?;
    LAST.set(Some((log_size, folder.clone())));
    Ok(folder)
}
