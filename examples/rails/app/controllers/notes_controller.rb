class NotesController < ActionController::API
  def index
    render json: { database: Note.connection.current_database, notes: Note.order(:id).pluck(:body) }
  end
end
