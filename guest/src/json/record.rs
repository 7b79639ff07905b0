//! Reading an object's members by name.

/// An object with exactly these keys, as a struct with a [`Node`](super::Node) for each. Optional
/// keys may follow a `;`, and are read with `Node::get`.
///
/// Each key is spelled once, so no value can be taken for its neighbour's.
macro_rules! record {
    ($node:expr => $($key:ident),+ $(,)?) => { $crate::json::record!($node => $($key),+; &[]) };
    ($node:expr => $($key:ident),+; $optional:expr) => {{
        #[allow(dead_code, reason = "a key may be required, and read elsewhere or not at all")]
        struct Record<'a> {
            $($key: $crate::json::Node<'a>),+
        }
        let [$($key),+] = $node.fields_and([$(stringify!($key)),+], $optional);
        Record { $($key),+ }
    }};
}
pub(crate) use record;
