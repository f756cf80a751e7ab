//! The replacement arithmetic, parsed from its `.wat` files.

use std::sync::LazyLock;

use ruint::aliases::U256;
use wasmparser::{FuncType, Operator, Parser, Payload, TypeRef, ValType};
use wast::Wat;
use wast::parser::{self, ParseBuffer};

const SOURCE: &str =
    concat!(include_str!("limbs.wat"), include_str!("elements.wat"), include_str!("loops.wat"));

static BINARY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let binary = ParseBuffer::new(SOURCE).and_then(|text| parser::parse::<Wat>(&text)?.encode());
    binary.expect("the tests assemble the library")
});

pub(super) static LIBRARY: LazyLock<Library> =
    LazyLock::new(|| Library::parse(&BINARY).expect("the tests parse the library"));

#[derive(Default)]
pub(super) struct Library {
    pub(super) types: Vec<FuncType>,
    pub(super) functions: Vec<Function>,
    globals: Vec<Global>,
}

#[derive(Default)]
pub(super) struct Function {
    pub(super) type_index: u32,
    /// The module and the name that the function is imported from.
    pub(super) import: Option<(&'static str, &'static str)>,
    pub(super) exports: Vec<&'static str>,
    /// The locals after the parameters.
    pub(super) locals: Vec<ValType>,
    /// The body, without its final `end`.
    pub(super) operators: Vec<Operator<'static>>,
}

/// Every global is a constant, which takes the place of each `global.get`.
enum Global {
    OfField(&'static str),
    Literal(Operator<'static>),
}

impl Library {
    fn parse(binary: &'static [u8]) -> wasmparser::Result<Self> {
        let (mut library, mut next_body) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(binary) {
            match payload? {
                Payload::TypeSection(types) => {
                    library.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        library.add_import(import?);
                    }
                    next_body = library.functions.len();
                }
                Payload::FunctionSection(types) => {
                    for type_index in types {
                        library
                            .functions
                            .push(Function { type_index: type_index?, ..Function::default() });
                    }
                }
                Payload::GlobalSection(globals) => {
                    for global in globals {
                        let literal = global?.init_expr.get_operators_reader().read()?;
                        library.globals.push(Global::Literal(literal));
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        library.functions[export.index as usize].exports.push(export.name);
                    }
                }
                Payload::CodeSectionEntry(body) => {
                    let function = &mut library.functions[next_body];
                    function.locals = locals_of(&body)?;
                    function.operators =
                        body.get_operators_reader()?.into_iter().collect::<Result<_, _>>()?;
                    function.operators.pop();
                    next_body += 1;
                }
                _ => {}
            }
        }
        Ok(library)
    }

    fn add_import(&mut self, import: wasmparser::Import<'static>) {
        if let TypeRef::Func(type_index) = import.ty {
            let import = Some((import.module, import.name));
            self.functions.push(Function { type_index, import, ..Function::default() });
        } else {
            self.globals.push(Global::OfField(import.name));
        }
    }

    pub(super) fn params(&self, function: &Function) -> &[ValType] {
        self.types[function.type_index as usize].params()
    }

    /// Returns the instruction that pushes each global's value.
    pub(super) fn constants(&self, prime: &U256) -> Vec<Operator<'static>> {
        let of_field = |name| match name {
            "p0" => prime.as_limbs()[0],
            "p1" => prime.as_limbs()[1],
            "p2" => prime.as_limbs()[2],
            "p3" => prime.as_limbs()[3],
            "minus_inverse" => prime.inv_ring().unwrap_or_default().as_limbs()[0].wrapping_neg(),
            "bits" => prime.bit_len() as u64,
            _ => unreachable!("the library imports no other global"),
        };
        let constant = |global: &Global| match *global {
            Global::OfField(name) => Operator::I64Const { value: of_field(name) as i64 },
            Global::Literal(ref literal) => literal.clone(),
        };
        self.globals.iter().map(constant).collect()
    }
}

fn locals_of(body: &wasmparser::FunctionBody) -> wasmparser::Result<Vec<ValType>> {
    let mut locals = Vec::new();
    for group in body.get_locals_reader()? {
        let (count, kind) = group?;
        locals.extend(std::iter::repeat_n(kind, count as usize));
    }
    Ok(locals)
}

#[test]
fn the_library_is_a_valid_module() {
    let mut config = wasmtime::Config::new();
    let engine = wasmtime::Engine::new(config.wasm_wide_arithmetic(true)).unwrap();
    wasmtime::Module::validate(&engine, &BINARY).unwrap();
}
