from cliff_plugin import Cliff

import hamrun


class TestCliff(hamrun.DomainTests):
    domain = Cliff
