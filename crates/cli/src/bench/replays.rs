//! The reports of `bunchwire bench` on recording, killcams and seeks.

use std::path::Path;

use anyhow::Result;
use bunchwire_bench::replays::{self, SeekTimes, Surcharge};
use bunchwire_bench::{Options, Workload};
use serde_json::json;

use super::{print_row, with_bar};
use crate::output::print;

/// How many of each kind `seek` makes.
const SEEKS: usize = 20;

pub fn measure_recording(
    workload: Workload,
    options: Options,
    path: Option<&Path>,
    json: bool,
) -> Result<()> {
    let it = with_bar(options, |progress| replays::record(workload, options, path, progress))?;
    if json {
        print(json!(it).to_string());
        return Ok(());
    }
    print(format!("recording {} s of {} clients\n", it.seconds, workload.clients));
    print_surcharge(it.tick);
    print_row("added to the first tick", it.first_added_ms, 3, "ms");
    print_row("the file's thread, in a tick", it.writer_ms, 3, "ms");
    print_row("the file", it.bytes as f64, 0, "bytes");
    print_row("keyframes", it.keyframes as f64, 0, "");
    print_row("changes", it.changes as f64, 0, "");
    print_row("a change", it.bytes_per_change, 2, "bytes");
    Ok(())
}

pub fn measure_killcams(workload: Workload, options: Options, json: bool) -> Result<()> {
    let it = with_bar(options, |progress| replays::killcams(workload, options, progress))?;
    if json {
        print(json!(it).to_string());
        return Ok(());
    }
    print(format!("keeping the past of {} clients\n", workload.clients));
    print_surcharge(it.tick);
    print_row("cutting a clip", it.clip_ms, 1, "ms");
    print_row("the most of that in a tick", it.clip_ms_in_a_tick, 1, "ms");
    print_row("a clip", it.clip_bytes as f64, 0, "bytes");
    Ok(())
}

pub fn measure_seeks(path: &Path, json: bool) -> Result<()> {
    let it = replays::seek(path, SEEKS)?;
    if json {
        print(json!(it).to_string());
        return Ok(());
    }
    print(format!("a replay of {} s, which opens in {:.1} ms\n", it.seconds, it.open_ms));
    print(format!("  {:24}{:>10}{:>19}{:>10}", "ms", "median", "before a keyframe", "longest"));
    for (label, SeekTimes { ms_median, before_keyframe_ms_median: worst, ms_longest }) in [
        ("server, free", it.server_free),
        ("server, as a player", it.server_as_player),
        ("playback, free", it.playback_free),
        ("playback, as a player", it.playback_as_player),
    ] {
        print(format!("  {label:24}{ms_median:10.1}{worst:19.1}{ms_longest:10.1}"));
    }
    if let Some((free, as_player)) = it.peak_bytes_free.zip(it.peak_bytes_as_player) {
        print("");
        print_row("peak memory, free", free as f64 / 1e6, 1, "MB");
        print_row("peak memory, as a player", as_player as f64 / 1e6, 1, "MB");
    }
    Ok(())
}

fn print_surcharge(it: Surcharge) {
    print_row("mean tick without it", it.plain_ms, 3, "ms");
    print_row("added to that", it.added_ms, 3, "ms");
    print_row("as a share", it.added_percent, 1, "%");
    print_row("99th percentile without it", it.plain_ms_p99, 3, "ms");
    print_row("99th percentile with it", it.ms_p99, 3, "ms");
}
