"""Advisories for one release, with nothing stored."""

import asyncio
import logging
from collections.abc import Mapping
from datetime import datetime

from scanner.advisories import api
from scanner.advisories.export import Export, local_path
from scanner.advisories.matching import NOT_COVERED, keys_of, match_release
from scanner.advisories.records import OSV_ECOSYSTEMS, Batch, PackageKey, Skipped, SourceError
from scanner.egress import Client
from scanner.packages.identity import PackageRef
from scoring.evidence.package import Release, Tree
from scoring.evidence.record import Evidence, Observer
from scoring.evidence.supply_chain import Advisories
from scoring.plain_text import visible

logger = logging.getLogger(__name__)


async def check_advisories(
    client: Client, release: Release, tree: Tree | None, published: Mapping[str, datetime], at: datetime
) -> Evidence[Advisories]:
    """Reads the copy at INDEX_OSV_PATH if that is set, and otherwise asks OSV's API."""
    observer = Observer(PackageRef.of(release).purl, at)
    if release.ecosystem not in OSV_ECOSYSTEMS:
        return observer.could_not_check(Advisories, NOT_COVERED)
    try:
        if path := local_path():
            batch = await asyncio.to_thread(_select, Export.local(path, at), keys_of(release, tree))
        else:
            batch = await api.query(client, api.queries_for(release, tree), at)
    except SourceError as error:
        return observer.could_not_check(Advisories, error.reason)
    for entry in batch.skipped:
        logger.warning("Skipped the advisory %s: %s", visible(entry.name), visible(entry.problem))
    return match_release(observer, release, tree, batch.records, published, batch.checkpoints)


def _select(export: Export, keys: set[PackageKey]) -> Batch:
    records, skipped = [], []
    for item in export:
        if isinstance(item, Skipped):
            skipped.append(item)
        elif item.withdrawn or not keys.isdisjoint(item.keys):
            # A withdrawal may name no package, yet must beat an older copy of the same record.
            records.append(item)
    return Batch(tuple(records), tuple(skipped), export.checkpoints)
