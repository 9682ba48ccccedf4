template:
  bootstrap: 5

articles:
  - title: First steps
    contents: [tenterhook, styles, interactive]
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
  - title: Fit a model and predict
    desc: >
      Start here. Choose a model, fit it to a data frame, and use it.
    contents:
      - fit.tenterhook_estimator
      - auto_classifier
      - dnn_classifier
      - boosted_trees_classifier
      - families
      - predict.tenterhook_estimator
      - evaluate

  - title: Understand a fitted model
    contents:
      - coef.tenterhook_estimator
      - model-generics
      - feature_importances
      - feature_contributions
      - partial_dependence
      - explainers
      - tidiers
      - variable_names

  - title: Watch training and compare runs
    contents:
      - training_history
      - compare_runs
      - autoplot_methods
      - summary_scalar
      - summary_writer
      - read_events
      - tensorboard

  - title: Steer training with hooks
    contents:
      - session_run_hook
      - starts_with("hook_")
      - step_timer

  - title: Control the batches and the steps
    desc: >
      These make by hand the choices that `fit()` makes for you.
    contents:
      - train
      - train_and_evaluate
      - input_fn
      - optimizers
      - schedules
      - regularizer_l2
      - run_config

  - title: Say how a model sees each column
    contents:
      - feature_columns
      - column_numeric
      - column_numeric_embedding
      - categorical-columns
      - column_crossed
      - column_indicator
      - input_layer
      - set_columns
      - calendar_part

  - title: Read data that is larger than memory
    contents:
      - csv_dataset
      - arrow-datasets
      - query_dataset
      - tfrecord_dataset
      - generator_dataset
      - head.tenterhook_dataset
      - write_tfrecord

  - title: Save, resume and reuse weights
    contents:
      - model_dir
      - latest_checkpoint
      - load_estimator
      - warm_start_settings
      - get_weights
      - read_safetensors
      - write_npy

  - title: Serve a model
    contents:
      - predictor
      - export_savedmodel
      - export_onnx
      - exporter_latest
      - classifier_parse_example_spec

  - title: Tune with tidymodels
    contents:
      - parsnip_engines

  - title: Use GPUs and several machines
    contents:
      - session_config
      - mirrored_strategy
      - engine_info
      - gpu_self_test

  - title: Write your own model
    contents:
      - estimator
      - estimator_spec
      - starts_with("layer_")
      - loss_mean_squared_error
      - metric_mean
      - minimize
      - apply_gradients
      - initializers
      - constraints

  - title: Compute with tensors
    contents:
      - tensor-methods
      - starts_with("op_")
      - op-activations
      - op-maths
      - gradients
      - shape
      - array_reshape

  - title: Write your own step or loop
    desc: >
      `vignette("styles")` says which of these to use.
    contents:
      - trainer
      - train_config
      - callback
      - training_monitor
      - monitor
      - monitored_session
      - as_iterator
      - executing_eagerly
      - new_graph
      - placeholder
      - get_collection
      - new_session

  - title: Run scripts of tfestimators
    contents:
      - tf
      - mode_keys
      - metric_keys
      - graph_keys
      - numpy_input_fn
      - flags
      - install_tensorflow
      - keras_model_to_estimator
