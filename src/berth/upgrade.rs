//! Reads a record of any earlier version.

use super::record::Record;
use serde_json::{Value, json};

pub const VERSION: u32 = 2;

pub fn parse(version: u32, bytes: &[u8]) -> serde_json::Result<Record> {
    if version == VERSION {
        return serde_json::from_slice(bytes);
    }
    let mut record = Value::Object(serde_json::from_slice(bytes)?);
    from_version_1(&mut record);
    serde_json::from_value(record)
}

/// Version 1 had ports and databases twice: as resources, and with their names in two other fields.
fn from_version_1(record: &mut Value) {
    let ports = record["ports"].as_object().cloned().unwrap_or_default();
    let databases = record["databases"].as_array().cloned().unwrap_or_default();
    let main_of = |name: &Value| {
        let listed = databases.iter().find(|it| it["name"] == *name);
        listed.map_or(json!(""), |it| it["origin"].clone())
    };
    let resources = record["resources"].as_array_mut().into_iter().flatten();
    for resource in resources.filter(|it| it.is_object()) {
        match resource["kind"].as_str() {
            Some("port") => {
                let named = ports.iter().find(|(_, number)| **number == resource["number"]);
                resource["name"] = named.map_or("", |(name, _)| name).into();
            }
            Some("databases") => {
                let names = resource["twins"].as_array().into_iter().flatten();
                resource["databases"] =
                    names.map(|name| json!({ "name": name, "origin": main_of(name) })).collect();
            }
            Some("redis") => resource["origin"] = main_of(&resource["index"].to_string().into()),
            _ => {}
        }
    }
    // Only a git worktree that we made has the commit that it started from.
    let is_working_copy = record["resources"].as_array().into_iter().flatten().any(|it| it["kind"] == "copy");
    record["adopted"] =
        (record["base"].is_null() && record["restored_from"].is_null() && !is_working_copy).into();
}
