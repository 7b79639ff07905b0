//! The `holdshort` command.
#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc_start;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod in_place;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    run().into()
}

fn run() -> u8 {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    let image = in_place::image();
    #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
    let image = holdshort::Image::as_data();
    holdshort::main(image)
}
