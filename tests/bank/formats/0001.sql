-- banks.sqlite as migration 0001 left it, after an import, an update, a removal and a creation.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE banks (
	name TEXT NOT NULL,
	revision BIGINT NOT NULL,
	PRIMARY KEY (name)
);
INSERT INTO "banks" VALUES('default',3);
INSERT INTO "banks" VALUES('local',1);
CREATE TABLE changes (
	bank TEXT NOT NULL,
	revision BIGINT NOT NULL,
	entry_id TEXT NOT NULL,
	entry JSON,
	PRIMARY KEY (bank, revision, entry_id),
	FOREIGN KEY(bank, revision) REFERENCES revisions (bank, revision)
);
INSERT INTO "changes" VALUES('default',1,'autism','{"id": "autism", "revision": 1, "claim": "Vaccines cause autism.", "variants": ["The MMR shot makes children autistic."], "correction": "Large studies have found no link.", "tags": ["health"], "severity": null, "state": "active", "false_from": null, "false_until": null, "fact_checks": []}');
INSERT INTO "changes" VALUES('default',1,'flat-earth','{"id": "flat-earth", "revision": 1, "claim": "The Earth is flat.", "variants": [], "correction": "", "tags": ["space"], "severity": null, "state": "active", "false_from": null, "false_until": null, "fact_checks": []}');
INSERT INTO "changes" VALUES('default',2,'autism','{"id": "autism", "revision": 2, "claim": "Vaccines cause autism.", "variants": ["The MMR shot makes children autistic."], "correction": "They do not.", "tags": ["health"], "severity": null, "state": "active", "false_from": null, "false_until": null, "fact_checks": []}');
INSERT INTO "changes" VALUES('default',3,'flat-earth',NULL);
INSERT INTO "changes" VALUES('local',1,'007','{"id": "007", "revision": 1, "claim": "The caf\u00e9 on Bridge Street serves horse meat.", "variants": ["Bridge Street''s caf\u00e9 puts horse in its pies.", "They sell \"beef\", but it | is horse."], "correction": "Inspectors tested the pies twice.\nThey found only beef.", "tags": ["food", "local"], "severity": "medium", "state": "draft", "false_from": "2020-02-29", "false_until": "2024-12-31", "fact_checks": [{"publisher": "Town Checks", "url": "https://example.org/pies", "wording": "Horse in the pies", "rating": "False", "date": "2021-03-04", "language": "en", "licence": "CC-BY-4.0", "external_id": "tc-12"}]}');
CREATE TABLE entries (
	bank TEXT NOT NULL,
	id TEXT NOT NULL,
	revision BIGINT NOT NULL,
	claim TEXT NOT NULL,
	variants JSON NOT NULL,
	correction TEXT NOT NULL,
	tags JSON NOT NULL,
	severity TEXT,
	state TEXT NOT NULL,
	false_from TEXT,
	false_until TEXT,
	fact_checks JSON NOT NULL,
	PRIMARY KEY (bank, id),
	FOREIGN KEY(bank) REFERENCES banks (name)
);
INSERT INTO "entries" VALUES('default','autism',2,'Vaccines cause autism.','["The MMR shot makes children autistic."]','They do not.','["health"]',NULL,'active',NULL,NULL,'[]');
INSERT INTO "entries" VALUES('local','007',1,'The café on Bridge Street serves horse meat.','["Bridge Street''s caf\u00e9 puts horse in its pies.", "They sell \"beef\", but it | is horse."]','Inspectors tested the pies twice.
They found only beef.','["food", "local"]','medium','draft','2020-02-29','2024-12-31','[{"publisher": "Town Checks", "url": "https://example.org/pies", "wording": "Horse in the pies", "rating": "False", "date": "2021-03-04", "language": "en", "licence": "CC-BY-4.0", "external_id": "tc-12"}]');
CREATE TABLE revisions (
	bank TEXT NOT NULL,
	revision BIGINT NOT NULL,
	time DATETIME NOT NULL,
	actor TEXT NOT NULL,
	action TEXT NOT NULL,
	PRIMARY KEY (bank, revision),
	FOREIGN KEY(bank) REFERENCES banks (name)
);
INSERT INTO "revisions" VALUES('default',1,'2027-01-02 09:02:54.019942','anna','import');
INSERT INTO "revisions" VALUES('default',2,'2027-01-02 09:02:54.023188','anna','update');
INSERT INTO "revisions" VALUES('default',3,'2027-01-02 09:02:54.034210','anna','delete');
INSERT INTO "revisions" VALUES('local',1,'2027-01-02 09:02:54.037841','anna','create');
COMMIT;
