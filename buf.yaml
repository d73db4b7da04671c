version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # Google's AIPs have the standard methods return the resource itself.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
    # StreamClassify streams the same request that Classify takes.
    - RPC_REQUEST_STANDARD_NAME
breaking:
  use:
    - FILE
