"""The part of Cloud Identity's Groups API that says who is in a group."""

import ast
import re

from tests.support.stand_in import StandIn, as_json, google_error

VARIABLE = "ADK_INSPECT_CLOUDIDENTITY_ENDPOINT"


class CloudIdentity(StandIn):
    """`groups` maps a group's address to its members' addresses, which may be groups too."""

    def __init__(self, groups):
        super().__init__()
        self.groups, self.premium = groups, True

    def _everyone(self, group):
        members = self.groups.get(group, ())
        return {*members, *(inner for member in members for inner in self._everyone(member))}

    def answer(self, request):
        if request.path == "/v1/groups:lookup":
            if (group := request.args["groupKey.id"]) not in self.groups:
                return google_error(403, "PERMISSION_DENIED")
            return as_json({"name": f"groups/{list(self.groups).index(group)}"})
        number, verb = re.fullmatch(r"/v1/groups/(\d+)/memberships:(\w+)", request.path).groups()
        group = list(self.groups)[int(number)]
        if verb == "lookup":
            if request.args["memberKey.id"] not in self.groups[group]:
                return google_error(404, "NOT_FOUND")
            return as_json({"name": f"groups/{number}/memberships/1"})
        if not self.premium:
            return google_error(403, "PERMISSION_DENIED")
        literal = re.fullmatch(r"member_key_id == ('(?:[^'\\]|\\['\\])*')", request.args["query"])
        if verb != "checkTransitiveMembership" or not literal:
            return google_error(400, "INVALID_ARGUMENT")
        member = ast.literal_eval(literal[1]) in self._everyone(group)
        return as_json({"hasMembership": True} if member else {})
