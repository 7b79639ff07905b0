//! Only Linux confines.

use crate::engine::wit::confinement::{Achieved, Bounds};

pub enum Confinement {}

impl Confinement {
    pub fn prepare(_: Bounds, _: &mut Vec<(String, String)>) -> Result<Self, Achieved> {
        Err(Achieved::Unavailable("this system is not Linux".to_owned()))
    }

    #[cfg(unix)]
    pub fn enter(&self) -> std::io::Result<()> {
        match *self {}
    }

    pub fn achieved(self) -> Achieved {
        match self {}
    }
}
