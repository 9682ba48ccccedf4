template:
  bootstrap: 5

articles:
  - title: First steps
    contents: [tenterhook]
  - title: Models
    navbar: ~
    contents: [families, columns, custom, networks, research, tidymodels, tfestimators]
  - title: Training
    navbar: Training
    contents: [hooks, checkpoints, sessions, scaling, gpu]
  - title: Serving
    navbar: Serving
    contents: [deployment]

reference:
  - title: Estimators
    contents:
      - auto_classifier
      - dnn_classifier
      - boosted_trees_classifier
      - families
      - estimator
      - estimator_spec
      - load_estimator
      - warm_start_settings

  - title: Train, evaluate and predict
    contents:
      - fit.tenterhook_estimator
      - train
      - evaluate
      - train_and_evaluate
      - predict.tenterhook_estimator
      - predictor

  - title: Look into a model
    contents:
      - training_history
      - coef.tenterhook_estimator
      - model-generics
      - feature_importances
      - partial_dependence
      - feature_contributions
      - explainers
      - variable_names
      - get_weights

  - title: Input
    contents:
      - input_fn
      - calendar_part
      - csv_dataset
      - tfrecord_dataset
      - query_dataset
      - arrow-datasets
      - generator_dataset
      - head.tenterhook_dataset
      - as_iterator

  - title: Feature columns
    contents:
      - feature_columns
      - column_numeric
      - column_numeric_embedding
      - categorical-columns
      - column_crossed
      - column_indicator
      - input_layer
      - set_columns

  - title: Hooks
    contents:
      - session_run_hook
      - starts_with("hook_")
      - step_timer

  - title: Devices and settings
    contents:
      - run_config
      - session_config
      - mirrored_strategy
      - engine_info
      - gpu_self_test

  - title: Checkpoints, summaries and files
    contents:
      - model_dir
      - latest_checkpoint
      - summary_scalar
      - summary_writer
      - read_events
      - tensorboard
      - write_npy
      - read_safetensors
      - write_tfrecord

  - title: Export
    contents:
      - export_savedmodel
      - export_onnx
      - exporter_latest
      - classifier_parse_example_spec

  - title: tidymodels
    contents:
      - parsnip_engines
      - tidiers
      - autoplot_methods

  - title: Layers, losses and optimizers
    contents:
      - starts_with("layer_")
      - loss_mean_squared_error
      - metric_mean
      - minimize
      - apply_gradients
      - optimizers
      - schedules
      - initializers
      - regularizer_l2
      - constraints

  - title: Tensors and ops
    contents:
      - tensor-methods
      - starts_with("op_")
      - op-activations
      - op-maths
      - gradients
      - shape
      - array_reshape

  - title: Graphs, sessions and other loops
    contents:
      - new_graph
      - placeholder
      - get_collection
      - new_session
      - executing_eagerly
      - monitored_session
      - monitor
      - trainer
      - train_config
      - callback
      - training_monitor

  - title: For scripts of tfestimators
    contents:
      - tf
      - mode_keys
      - metric_keys
      - graph_keys
      - numpy_input_fn
      - flags
      - install_tensorflow
      - keras_model_to_estimator
