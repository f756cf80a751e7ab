use limbwise_runtime::{Nvrtc, Version};

#[test]
fn compiles_to_machine_code_without_a_card() {
    let capability = Version { major: 9, minor: 0 };
    let compiled = Nvrtc::find().unwrap().compile(&crate::program(), capability).unwrap();
    assert!(compiled.cubin.starts_with(b"\x7fELF"));
    assert!(compiled.ptx.contains(".entry add_scaled"));
    assert!(compiled.log.contains("registers"), "{}", compiled.log);
}
