test "each_record_goes_to_its_partition" {
  parameters = {
    reader    = "jsonl"
    directory = "lake"
    by        = [{ site = "record.site" }, { day = "date(timestamp(record.ts))" }]
  }

  given "input.in" {
    content = <<-EOT
      {"site": "north", "ts": "2027-01-31T23:59:00Z"}
      {"site": "../a/b", "ts": "2027-02-01T00:00:00Z"}
      {"site": ""}
      {"site": "north", "ts": "2027-01-31T08:00:00Z"}
    EOT
  }

  expect "write" {
    attributes = [{ "partition.records" = 2 }, { "partition.records" = 1 }, { "partition.records" = 1 }]
    properties = [
      { path = "lake/site=north/day=2027-01-31/data.jsonl" },
      { path = "lake/site=..%2Fa%2Fb/day=2027-02-01/data.jsonl" },
      { path = "lake/site=/day=__HIVE_DEFAULT_PARTITION__/data.jsonl" },
    ]
  }
}
