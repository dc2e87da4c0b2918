parameter "inbox" { type = string }
parameter "outbox" { type = string }

flow "steps" {
  processor "get_file" "inbox" {
    directory = param.inbox
    pattern   = "*.csv"
  }

  processor "split_record" "rows" {
    from       = [inbox.success]
    reader     = "csv"
    attributes = { kind = "record.type", device = "record.device" }
  }

  # The two steps of events, ten times. The route reads the last key, so every step counts.
  processor "update_attribute" "origin_1" {
    from = [rows.success]
    set  = { source_1 = "'1'" }
  }

  processor "update_attribute" "keyed_1" {
    from = [origin_1.success]
    set  = { key_1 = "attr.source_1 + '/' + attr.kind" }
  }

  processor "update_attribute" "origin_2" {
    from = [keyed_1.success]
    set  = { source_2 = "'2'" }
  }

  processor "update_attribute" "keyed_2" {
    from = [origin_2.success]
    set  = { key_2 = "attr.source_2 + '/' + attr.key_1" }
  }

  processor "update_attribute" "origin_3" {
    from = [keyed_2.success]
    set  = { source_3 = "'3'" }
  }

  processor "update_attribute" "keyed_3" {
    from = [origin_3.success]
    set  = { key_3 = "attr.source_3 + '/' + attr.key_2" }
  }

  processor "update_attribute" "origin_4" {
    from = [keyed_3.success]
    set  = { source_4 = "'4'" }
  }

  processor "update_attribute" "keyed_4" {
    from = [origin_4.success]
    set  = { key_4 = "attr.source_4 + '/' + attr.key_3" }
  }

  processor "update_attribute" "origin_5" {
    from = [keyed_4.success]
    set  = { source_5 = "'5'" }
  }

  processor "update_attribute" "keyed_5" {
    from = [origin_5.success]
    set  = { key_5 = "attr.source_5 + '/' + attr.key_4" }
  }

  processor "update_attribute" "origin_6" {
    from = [keyed_5.success]
    set  = { source_6 = "'6'" }
  }

  processor "update_attribute" "keyed_6" {
    from = [origin_6.success]
    set  = { key_6 = "attr.source_6 + '/' + attr.key_5" }
  }

  processor "update_attribute" "origin_7" {
    from = [keyed_6.success]
    set  = { source_7 = "'7'" }
  }

  processor "update_attribute" "keyed_7" {
    from = [origin_7.success]
    set  = { key_7 = "attr.source_7 + '/' + attr.key_6" }
  }

  processor "update_attribute" "origin_8" {
    from = [keyed_7.success]
    set  = { source_8 = "'8'" }
  }

  processor "update_attribute" "keyed_8" {
    from = [origin_8.success]
    set  = { key_8 = "attr.source_8 + '/' + attr.key_7" }
  }

  processor "update_attribute" "origin_9" {
    from = [keyed_8.success]
    set  = { source_9 = "'9'" }
  }

  processor "update_attribute" "keyed_9" {
    from = [origin_9.success]
    set  = { key_9 = "attr.source_9 + '/' + attr.key_8" }
  }

  processor "update_attribute" "origin_10" {
    from = [keyed_9.success]
    set  = { source_10 = "'10'" }
  }

  processor "update_attribute" "keyed_10" {
    from = [origin_10.success]
    set  = { key_10 = "attr.source_10 + '/' + attr.key_9" }
  }

  processor "route_on_attribute" "triage" {
    from   = [keyed_10.success]
    routes = { alarm = "attr.key_10 == '10/9/8/7/6/5/4/3/2/1/Temperature'" }
  }

  processor "put_file" "alarms" {
    from        = [triage.alarm]
    writer      = "jsonl"
    path        = "${param.outbox}/alarms.jsonl"
    on_conflict = "append"
  }

  processor "put_file" "readings" {
    from        = [triage.unmatched]
    writer      = "jsonl"
    path        = "${param.outbox}/readings.jsonl"
    on_conflict = "append"
  }
}
