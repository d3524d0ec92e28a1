# The FlowSchema follows the ServiceAccount into another namespace.
namespace:
  - kind: FlowSchema
    path: spec/rules/subjects/serviceAccount/namespace
