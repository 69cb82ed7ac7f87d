"""The raw protobuf classes behind the client's types. They are much faster than the wrappers."""

from google.cloud.firestore_v1 import types

BatchGetRequest = types.BatchGetDocumentsRequest.pb()
BatchGetResponse = types.BatchGetDocumentsResponse.pb()
BatchWriteRequest = types.BatchWriteRequest.pb()
BatchWriteResponse = types.BatchWriteResponse.pb()
CommitRequest = types.CommitRequest.pb()
CommitResponse = types.CommitResponse.pb()
CountRequest = types.RunAggregationQueryRequest.pb()
CountResponse = types.RunAggregationQueryResponse.pb()
Document = types.Document.pb()
Query = types.StructuredQuery.pb()
QueryRequest = types.RunQueryRequest.pb()
QueryResponse = types.RunQueryResponse.pb()
Value = types.Value.pb()
