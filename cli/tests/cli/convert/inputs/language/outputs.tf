output "_odd__name" {
  description = "A name that cannot be an id."
  value       = module.label.text
}

output "ports" { value = var.ports }
output "tags" { value = var.tags }
output "zones" { value = var.zones }

output "settings" {
  value = jsonencode([var.listeners, var.options, var.mixed, var.untyped, var.suffix, var.ratio, terraform.workspace])
}

output "operators" {
  value = [
    1 + 2 * 3 - 4 / 8 % 3, -(var.replicas - 1) * -2, 10 - (4 - 3), 1 < 2 == true, "2" * var.ratio, 12345678901234,
    !local.is_large || var.enabled && var.name == "x", !(var.spare || var.suffix != null), var.replicas == "3",
    !(!var.spare && var.enabled), !(var.spare || !(var.enabled && var.name != "x")) ? 1 : 2, !(var.spare && var.enabled) && var.name != "y",
    var.ports == [80, 443], var.spare_names != [], length(var.spare_names) == 0, var.options.size != 3,
    var.enabled ? 1 : "one", local.is_large ? null : "small", var.spare ? "a" : var.enabled ? var.name : "c",
    random_pet.this.length >= 2 ? upper(random_pet.this.id) : "", 0.1234567890123456789012,
  ]
}

output "loops" {
  value = jsonencode({
    indexed  = [for index, port in var.ports : "${index}:${port}"]
    filtered = [for index, port in concat(range(12), var.ports) : index + 1 if port > 1]
    keyed    = { for name, listener in var.listeners : upper(name) => listener.port if listener.type == "tcp" }
    grouped  = { for port in var.ports : "all" => port... }
    members  = [for key, zone in var.zones : "${key}${zone}"]
    nested   = flatten([for zone in var.zones : [for port in var.ports : { zone = zone, port = port }]])
    kept     = { for key, value in var.tags : key => value if key != "x" }
    splats   = [random_integer.this[*].min, random_integer.this.*.max[0], random_pet.this.*.length, var.suffix[*]]
    untyped  = [var.options.names[*], var.options[*].size, var.options[*].names[0], values(random_id.zone)[*].keepers.zone]
    missing  = [try([var.options.absent], []), try(local.config.nested.absent, "no"), try(var.listeners.dns.health.path, 0)]
    computed = { (var.name) = local.config.hosts[1], "a b" = 1, "a b" = 2 }
  })
}

output "templates" {
  value = {
    escapes = "$${literal} %%{also} {braces} \"quoted\" \\ \t \u00e9 \u200b ${local.prefix}"
    choice  = "%{if var.enabled}yes%{else}no%{endif} ${~var.name~} !%{if var.spare}?%{endif}"
    plain   = <<-EOT
      first "line"#  
        second
      	third
    EOT
    loop    = <<-EOT
      start
      %{for name, listener in var.listeners~}
        ${name} = {${listener.port}}
      %{~endfor}
      end
    EOT
  }
}

output "documents" {
  value = yamlencode({
    script = <<EOT
#!/bin/sh
  echo "${var.name}"

exit 0
EOT
    # About the list.
    list = [
      1, # one
      "two",
      null,
    ]
  })
}

output "functions" {
  value = jsonencode([
    abs(-1), alltrue([true, var.enabled]), base64encode(var.replicas), ceil(var.ratio), chomp("a\n"), chunklist(var.ports, 1),
    cidrhost("10.0.0.0/8", "2"), cidrsubnet("10.0.0.0/8", 8, 1), cidrsubnets("10.0.0.0/8", 4, 4), coalesce(var.suffix, "", 5),
    coalescelist(var.spare_names, ["z"]), compact(["a", "", var.suffix]), concat(var.ports, ["x"], []), contains(var.zones, "a"),
    contains(var.ports, "80"), csvdecode("a\n1"), distinct([1, 1]), element(var.ports, 3), endswith(var.name, "s"),
    fileset(path.module, "templates/*"), flatten([var.ports, 1, [[2]]]), format("%s-%d", var.name, 1), formatlist("%s!", var.ports),
    indent(2, "a\nb"), index(var.ports, 443), join(",", var.zones), join("", ["a"], ["b"]), jsondecode("{\"a\":1}").a,
    keys(var.tags), length(var.name), log(8, 2), lookup(var.tags, "none", 1), lookup(var.tags, "stage"), lookup(var.options, "size", null),
    matchkeys(["a"], ["k"], ["k"]), max(1, var.replicas), max(var.ports...), merge(var.tags, null, { n = 1 }),
    merge([{ a = 1 }, { b = 2 }]...), one(slice(var.ports, 0, 1)), one([]), parseint("ff", 16), range(var.replicas), range(3, 1),
    range(0, 4, 2), regex("[a-z]", var.name), regexall("[rs]", var.name), replace(var.name, "o", 0), reverse(var.ports),
    setintersection(var.zones, ["a"]), setproduct(var.zones, var.ports), setsubtract(var.zones, ["a"]), setunion(["c"], var.zones),
    sort(var.zones), split("r", var.name), substr(var.name, 0, 2), sum(var.ports), timecmp("2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"),
    tolist(var.zones), tomap({ a = 1, b = "x" }), tonumber("1"), toset([2, 1, 1]), tostring(true), transpose({ a = ["b"] }),
    values(var.tags), zipmap(["a", "b"], var.ports), nonsensitive(sensitive("x")), basename(path.cwd),
    provider::local::direxists("templates"),
  ])
}
