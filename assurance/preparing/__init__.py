"""From the files that someone has to a whole bundle. The guided upload and `countersign init` share this.

`reading` takes stock of the files, `preparation` lays a person's `answers` over them, and `steps` says what is left to
do. `answers`, `examples` and `report` import no Polars, so a server may load them before it forks.
"""
